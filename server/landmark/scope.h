// Which shards a frame searches, and which it adds to (Espinace et al., §3.2.1).
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "server/landmark/context.h"

namespace wayfix {

// The snapshots that one frame reads. Pointers to their landmarks last as long as it does.
struct Scope {
  std::vector<std::shared_ptr<const Shard>> shards;  // Likeliest first; the unplaced one last.

  // Null if it is not in scope.
  const Shard* Find(PlaceId place) const;
  const Landmark* Find(LandmarkId id) const;

  int CountLandmarks() const;
};

// The places where the pose belief puts the camera and what it sees, and the leading places by
// sight, so that a wrong pose belief hides nothing.
absl::StatusOr<Scope> ChooseScope(const LandmarkContext& context,
                                  std::span<const WeightedPlace> leading_places);

// Where the camera is, as far as that is certain enough to change the map by.
struct Whereabouts {
  std::string_view doubt;  // Why nothing may be added or forgotten here; empty if it may.
  PlaceId place;           // kUnplaced in a map without places.
  std::optional<Rigid3> map_from_camera;

  bool certain() const { return doubt.empty(); }
};

Whereabouts FindWhereabouts(const LandmarkContext& context, const LearningContext& learning);

// The shard for a landmark at `center`, in metres from the camera and zero if unknown: that of the
// place in which it lies, or else the camera's. Always one in `scope`, or none.
const Shard* ShardFor(const cv::Vec3f& center, const Whereabouts& whereabouts, const Scope& scope,
                      const LandmarkContext& context);

}  // namespace wayfix
