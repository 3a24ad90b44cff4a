#pragma once

#include <memory>
#include <span>

#include "server/map/parts.h"
#include "server/map/view.h"

namespace wayfix {

// The layout of the parts that this build writes and reads.
inline constexpr int kModelKind = 1;

// Everything trained from a map's views. Immutable, so threads may share one.
class Model {
 public:
  // DataLoss names a part that is missing or damaged.
  static absl::StatusOr<std::shared_ptr<const Model>> Load(const Manifest& manifest,
                                                           PartReader parts);

  std::uint64_t version() const;
  Recipe recipe() const;
  // The views as they were at training, by id. They outlive their removal from the map.
  std::span<const View> views() const;
  const View* FindView(ViewId id) const;
};

}  // namespace wayfix
