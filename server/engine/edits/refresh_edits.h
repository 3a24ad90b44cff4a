// The edits by which a map refreshes itself, and by which an admin allows and undoes that.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "server/engine/edits/layout_edit.h"
#include "server/store/blobs.h"

namespace wayfix {

// FailedPrecondition says why streams may not add views to the map as it stands.
absl::Status CheckMayRefresh(const MapState& state);

absl::Status SetRefreshing(OpenMap& map, bool allowed);

// Empties the map's inbox into its views, as far as it may be refreshed and each spot has room. The
// caller holds the training lease.
absl::Status StoreOfferedViews(OpenMap& map, BlobWriter& blobs, const Limits& limits);

// Chooses the additions that meet every condition given.
struct AdditionFilter {
  // InvalidArgument if there is no condition, or the span is empty.
  absl::Status Validate() const;

  std::optional<std::string> robot;
  std::optional<Timestamp> since;
  std::optional<Timestamp> until;
};

struct UndoneAdditions {
  std::uint64_t views = 0;
  std::uint64_t landmarks = 0;
};

// Removes refreshed views and learned landmarks, and the places that only those views had made.
absl::StatusOr<UndoneAdditions> UndoAdditions(OpenMap& map, const AdditionFilter& filter,
                                              const Limits& limits);

}  // namespace wayfix
