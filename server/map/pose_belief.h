#pragma once

#include <optional>
#include <span>
#include <vector>

#include <absl/status/statusor.h>

#include "server/map/place_finder.h"

namespace wayfix {

struct WeightedPlace {
  PlaceId place;
  double weight = 0;
  ViewId view;  // Set where the robot sent a result's candidates back.
};

struct WeightedPose {
  Rigid3 pose;
  double weight = 0;
};

// The estimate that a robot sends, converted to one form. It is a prior, and rules nothing out.
struct PoseBelief {
  double WeightOf(PlaceId place) const;

  // Heaviest first; a place repeats only with different views. What the weights lack of 1 is
  // "somewhere else". Empty if the map cannot relate poses to places.
  std::vector<WeightedPlace> places;
  // Equally likely values of map_from_camera, at most kPoseSamples. Empty if the robot sent places.
  std::vector<Rigid3> samples;
  // The mean map_from_camera, and the root mean square distance of the samples from it.
  std::optional<Rigid3> mean;
  double spread_m = 0;
};

inline constexpr int kPoseSamples = 64;

// Each is InvalidArgument for numbers that are negative where they cannot be, or not finite.
// Poses are map_from_base. Place weights that add up to over 1 are scaled down.
absl::StatusOr<PoseBelief> PoseBeliefFromPlaces(std::vector<WeightedPlace> places);
absl::StatusOr<PoseBelief> PoseBeliefFromGaussian(const UncertainPose& gaussian,
                                                  const Rigid3& base_from_camera,
                                                  const PlaceFinder& finder);
absl::StatusOr<PoseBelief> PoseBeliefFromParticles(std::span<const WeightedPose> particles,
                                                   const Rigid3& base_from_camera,
                                                   const PlaceFinder& finder);

// Whether the pose belief leaves almost no chance of being in `place`. The camera often recognises
// the room ahead a little early, so the likeliest place's neighbours are never ruled out.
bool RulesOut(const PoseBelief& belief, PlaceId place, const Topology& topology);

// Where a point seen from the camera lies under the samples, heaviest place first (Espinace et
// al., §3.2.1).
std::vector<WeightedPlace> PlacesOfPoint(std::span<const Rigid3> samples,
                                         const cv::Vec3d& point_in_camera,
                                         const PlaceFinder& finder);

}  // namespace wayfix
