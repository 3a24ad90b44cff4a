// The input is a LocalizeFrameRequest. Whatever is accepted must be a distribution over the map's
// places, with finite poses.
#include <cmath>
#include <memory>
#include <vector>

#include "common/wire/convert.h"
#include "server/wire/frame_request.h"
#include "tests/fuzz/fuzzer.h"
#include "wayfix/v1/localization_service.pb.h"

namespace wayfix::fuzz {
namespace {

// One place for each way to find one: by outline, by grid cell and by view.
MapSnapshot MakeMap() {
  const auto topology = std::make_shared<Topology>();
  topology->places[{1}] = {.id = {1}, .name = "lobby", .outline = {{0, 0}, {2, 0}, {2, 2}, {0, 2}}};
  topology->places[{2}] = {.id = {2}, .name = "hall"};
  topology->places[{3}] = {.id = {3}, .name = "yard"};
  topology->grid = std::make_shared<const Grid>(Grid{.width = 2,
                                                     .height = 1,
                                                     .resolution_m = 2,
                                                     .map_from_grid = Rigid3::FromPlanar(2, 0, 0.1),
                                                     .occupancy = {0, 100},
                                                     .places = {2, 0}});
  const std::vector<View> views = {
      {.id = {1}, .place = {3}, .map_from_camera = Rigid3::FromPlanar(0, 4, 0)}};
  MapSnapshot map{.topology = topology,
                  .place_finder = std::make_shared<const PlaceFinder>(topology, views)};
  for (const auto& [id, place] : topology->places) map.places_by_name[place.name] = id;
  return map;
}

bool IsFinite(const Rigid3& pose) {
  return std::isfinite(cv::norm(pose.rotation) + cv::norm(pose.translation));
}

}  // namespace

void Try(std::string_view input) {
  static const MapSnapshot kMap = MakeMap();
  v1::LocalizeFrameRequest request;
  if (!request.ParseFromArray(input.data(), input.size())) return;
  request.mutable_frame()->mutable_image()->set_data("never decoded");
  const absl::StatusOr<Camera> camera = FromWire(request.camera());
  const absl::StatusOr<SentFrame> sent = TakeFrame(*request.mutable_frame(), nullptr, {});
  if (!camera.ok() || !sent.ok() || !sent->pose_belief) return;

  const auto belief = Interpret(*sent->pose_belief, camera->base_from_camera, kMap);
  if (!belief.ok()) return;
  double total = 0;
  for (const WeightedPlace& place : belief->places) {
    Require(place.weight > 0 && kMap.topology->Find(place.place) != nullptr);
    total += place.weight;
  }
  Require(total < 1 + 1e-9);
  Require(belief->samples.size() <= kPoseSamples && std::ranges::all_of(belief->samples, IsFinite));
  Require(IsFinite(belief->mean.value_or(Rigid3())) && std::isfinite(belief->spread_m));
}

std::string Mutate(const std::string& input, Random& random) {
  return MutateMessage(input, random);
}

}  // namespace wayfix::fuzz
