// Which shards a frame searches, and which it adds to (Espinace et al., §3.2.1).
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "server/landmark/context.h"

namespace wayfix {

// The share of a pose belief from which its leading place is taken as known.
inline constexpr double kConfidentWeight = 0.7;

// The snapshots that one frame reads. Pointers to their landmarks last as long as it does.
struct Scope {
  std::vector<std::shared_ptr<const Shard>> shards;  // Likeliest first; the unplaced one last.

  // Null if it is not in scope.
  const Shard* Find(PlaceId place) const;
  const Landmark* Find(LandmarkId id) const;

  int CountLandmarks() const;
};

// Reads the shards of the places where the pose belief puts the camera and what it sees. The places
// that the picture itself suggests are read too, so that a wrong pose belief hides nothing.
absl::StatusOr<Scope> ChooseScope(const LandmarkContext& context,
                                  std::span<const WeightedPlace> leading_places);

// The shard for a landmark at `center`, in metres from the camera and zero if unknown: that of the
// place in which it lies, or else the camera's. Null if that is not in `scope`.
const Shard* ShardFor(const cv::Vec3f& center, PlaceId camera_place, const Scope& scope,
                      const LandmarkContext& context);

}  // namespace wayfix
