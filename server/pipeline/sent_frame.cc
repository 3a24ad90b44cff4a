#include "server/pipeline/sent_frame.h"

#include <utility>

#include "common/status.h"

namespace wayfix {
namespace {

// The weight of a name that the map lacks counts as "somewhere else".
absl::StatusOr<PoseBelief> FromNames(const std::vector<NamedPlace>& named, const MapSnapshot& map) {
  std::vector<WeightedPlace> places;
  places.reserve(named.size());
  for (const auto& [name, weight, view] : named) {
    const auto found = map.places_by_name.find(name);
    places.push_back({found == map.places_by_name.end() ? PlaceId{} : found->second, weight, view});
  }
  ASSIGN_OR_RETURN(PoseBelief belief, PoseBeliefFromPlaces(std::move(places)));
  std::erase_if(belief.places, [](const WeightedPlace& each) { return !each.place; });
  return belief;
}

}  // namespace

absl::StatusOr<PoseBelief> Interpret(const SentPoseBelief& sent,
                                     const std::optional<Rigid3>& base_from_camera,
                                     const MapSnapshot& map) {
  if (const auto* named = std::get_if<std::vector<NamedPlace>>(&sent)) {
    return FromNames(*named, map);
  }
  if (!base_from_camera) {
    return InvalidArgument(
        "poses need the camera's base_from_camera; send the identity if they are its own");
  }
  if (const auto* gaussian = std::get_if<UncertainPose>(&sent)) {
    return PoseBeliefFromGaussian(*gaussian, *base_from_camera, *map.place_finder);
  }
  return PoseBeliefFromParticles(std::get<std::vector<WeightedPose>>(sent), *base_from_camera,
                                 *map.place_finder);
}

}  // namespace wayfix
