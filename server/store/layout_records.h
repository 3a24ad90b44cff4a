// Reading and writing a map's places, grid, passes and views.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/map/parts.h"
#include "server/map/pass_solution.h"
#include "server/map/topology.h"
#include "server/map/view.h"
#include "server/store/change_set.h"

namespace wayfix {

// Whether streams may add views.
enum class RefreshMode { kOff, kOn, kPaused };

// Every edit of places or views rewrites this record, so that two edits conflict.
struct Layout {
  Version version = 0;
  std::uint64_t revision = 0;  // Counts the edits that call for a new training.
  PlaceId last_place;
  PassId last_pass;
  ViewId last_view;
  std::uint64_t poses_revision = 0;  // The last revision that moved a view.
  RefreshMode refresh_mode = RefreshMode::kOff;
  std::uint64_t edited_revision = 0;  // The last revision that a person made.
};

struct StoredPass {
  std::string recording;
  PassSolution solution;
  std::set<Digest> dropped;  // The frames that automatic places found blank or repeated.
  std::optional<std::string> refreshed_by;  // The robot, if a stream added the pass.

  bool operator==(const StoredPass&) const = default;
};

struct StoredView {
  View view;
  PartId jpeg;
  PartId depth_png;  // Only if the view has depth.
  // These two are for views that a stream added.
  Timestamp added_time{};
  ViewId spot;  // Without a pose: the surveyed view that it was taken at.

  bool operator==(const StoredView&) const = default;
};

absl::StatusOr<Layout> ReadLayout(const RecordReader& records, MapId map);
absl::StatusOr<Topology> ReadTopology(const RecordReader& records, MapId map);
absl::StatusOr<std::map<PassId, StoredPass>> ReadPasses(const RecordReader& records, MapId map);
// By id.
absl::StatusOr<std::vector<StoredView>> ReadViews(const RecordReader& records, MapId map,
                                                  ViewId from = {}, std::size_t limit = SIZE_MAX);
absl::StatusOr<ViewPixels> ReadPixels(const RecordReader& records, MapId map,
                                      const StoredView& view);

// Also expects the version that `layout` was read at.
void PutLayout(const Layout& layout, ChangeSet& change);
void PutPass(PassId id, const StoredPass& pass, ChangeSet& change);
// These refuse, with InvalidArgument, what could not be read back or imported.
absl::Status PutPlace(const Place& place, ChangeSet& change);
absl::Status PutGrid(const Grid& grid, ChangeSet& change);
absl::Status PutView(const StoredView& stored_view, ChangeSet& change);

}  // namespace wayfix
