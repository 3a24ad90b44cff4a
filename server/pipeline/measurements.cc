#include "server/pipeline/measurements.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "server/belief/verdict.h"

namespace wayfix {

double VerifiedLogOdds() { return std::log(kSureProbability / (1 - kSureProbability)); }

const Keyframe* NearestKeyframe(const Rigid3& map_from_camera, const MapSnapshot& map) {
  const PlaceId place = map.place_finder->PlaceAt(map_from_camera.translation);
  const Keyframe* nearest = nullptr;
  std::pair least(true, HUGE_VAL);
  for (const Keyframe* keyframe : map.model->structure().Near(map_from_camera.translation)) {
    const PlaceId own = map.FindView(keyframe->id)->place;
    // As along a pass, a turn of one radian counts as one metre.
    const std::pair cost(
        own != place,
        cv::norm(keyframe->map_from_camera.translation - map_from_camera.translation) +
            AngleBetween(keyframe->map_from_camera.rotation, map_from_camera.rotation));
    if (cost < least && map.topology->Find(own) != nullptr) {
      least = cost;
      nearest = keyframe;
    }
  }
  return nearest;
}

std::vector<Measurement> Measure(std::span<const Comparison> comparisons, const PoseFindings* poses,
                                 const MapSnapshot& map) {
  const ViewIndex& index = *map.model->view_index();
  const RouteGraph& route = index.route();
  std::map<int, Measurement> by_station;
  for (const Comparison& comparison : comparisons) {
    const bool sought =
        poses != nullptr && map.model->structure().Find(index.IdOf(comparison.hit.view)) != nullptr;
    by_station[comparison.hit.station] = {
        .station = comparison.hit.station,
        .appearance = comparison.cues,
        .pose = sought ? Measurement::Pose::kMissing : Measurement::Pose::kNotSought};
  }

  for (const PoseHypothesis& pose :
       poses != nullptr ? poses->hypotheses : std::span<const PoseHypothesis>()) {
    const Keyframe* keyframe = NearestKeyframe(pose.map_from_camera.pose, map);
    if (pose.log_odds < VerifiedLogOdds() || keyframe == nullptr) continue;
    for (const int station :
         route.Around(route.StationOf(keyframe->id), RouteGraph::kLocationSteps / 2)) {
      Measurement& measurement = by_station[station];
      if (measurement.pose == Measurement::Pose::kVerified) continue;  // A likelier pose lies here.
      measurement.station = station;
      measurement.pose = Measurement::Pose::kVerified;
      measurement.pose_cues = pose.cues;
    }
  }

  std::vector<Measurement> measurements;
  measurements.reserve(by_station.size());
  for (const auto& [station, measurement] : by_station) measurements.push_back(measurement);
  return measurements;
}

}  // namespace wayfix
