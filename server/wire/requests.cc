#include "server/wire/requests.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "common/wire/convert.h"
#include "server/wire/text.h"

namespace wayfix {
namespace {

constexpr int kMostAlsoMaps = 15;

absl::StatusOr<LandmarkMode> FromWire(v1::LandmarkMode mode) {
  switch (mode) {
    case v1::LANDMARK_MODE_OFF:
      return LandmarkMode::kOff;
    case v1::LANDMARK_MODE_UNSPECIFIED:
    case v1::LANDMARK_MODE_RECOGNIZE:
      return LandmarkMode::kRecognize;
    case v1::LANDMARK_MODE_LEARN:
      return LandmarkMode::kLearn;
    default:
      return InvalidArgument("the landmark mode {} is unknown", static_cast<int>(mode));
  }
}

absl::StatusOr<OdometryNoise> FromWire(const v1::OdometryNoise& wire) {
  OdometryNoise noise;
  for (const auto& [name, given, value] :
       {std::tuple("position_m", wire.position_m(), &noise.position_m),
        std::tuple("heading_rad", wire.heading_rad(), &noise.heading_rad),
        std::tuple("turn_rad", wire.turn_rad(), &noise.turn_rad),
        std::tuple("distance_bias", wire.distance_bias(), &noise.distance_bias),
        std::tuple("turn_bias", wire.turn_bias(), &noise.turn_bias),
        std::tuple("veer_rad_per_m", wire.veer_rad_per_m(), &noise.veer_rad_per_m)}) {
    // Written so that NaN fails it.
    if (!(given >= 0 && given <= 1))
      return InvalidArgument("odometry_noise.{} is {}; must be from 0 to 1", name, given);
    if (given > 0) *value = given;
  }
  return noise;
}

absl::StatusOr<Resumption> FromWire(const v1::Resume& wire) {
  Resumption resume{.map = wire.map()};
  ASSIGN_OR_RETURN(resume.map_from_base, wayfix::FromWire(wire.map_from_base()));
  ASSIGN_OR_RETURN(resume.odom_from_base, wayfix::FromWire(wire.odom_from_base()));
  cv::Vec6d variances;
  const cv::Matx66d& covariance = resume.map_from_base.covariance;
  if (!cv::checkRange(covariance) || !cv::eigen(covariance, variances) || variances[5] < -1e-9) {
    return InvalidArgument("the covariance must be finite and positive semi-definite");
  }
  return resume;
}

absl::StatusOr<Grid> FromWire(const v1::Grid& wire) {
  Grid grid{.width = cv::saturate_cast<int>(static_cast<std::int64_t>(wire.width())),
            .height = cv::saturate_cast<int>(static_cast<std::int64_t>(wire.height())),
            .resolution_m = wire.resolution_m(),
            .occupancy = {wire.occupancy().begin(), wire.occupancy().end()},
            .places = {wire.cell_places().begin(), wire.cell_places().end()}};
  ASSIGN_OR_RETURN(grid.map_from_grid, wayfix::FromWire(wire.map_from_grid()));
  return grid;
}

}  // namespace

absl::StatusOr<StreamSetup> FromWire(const v1::StreamStart& start, const Limits& limits) {
  if (!v1::Pacing_IsValid(start.pacing())) {
    return InvalidArgument("the pacing {} is unknown", static_cast<int>(start.pacing()));
  }
  if (std::cmp_greater(start.cameras_size(), Limits::kCameras)) {
    return InvalidArgument("there are {} cameras; the limit is {}", start.cameras_size(),
                           Limits::kCameras);
  }
  StreamSetup setup{.map = start.map(),
                    .robot = start.robot(),
                    .pacing = start.pacing() == v1::PACING_BATCH ? Pacing::kBatch : Pacing::kLive,
                    .options = {.independent = start.independent(), .refresh = start.refresh()}};
  if (start.refresh() && start.independent()) {
    return InvalidArgument(
        "refresh does not go with independent: one frame alone is never sure enough to be kept");
  }
  ASSIGN_OR_RETURN(setup.options.mode, FromWire(start.landmarks()));
  RETURN_IF_ERROR(setup.options.Set({start.parameters().begin(), start.parameters().end()}));

  ASSIGN_OR_RETURN(setup.options.tracker.noise, FromWire(start.odometry_noise()));
  if (start.has_resume()) {
    absl::StatusOr<Resumption> resume = FromWire(start.resume());
    RETURN_IF_ERROR(WithContext(resume.status(), "resume"));
    setup.resume = *std::move(resume);
  }
  if (start.also_maps_size() > kMostAlsoMaps) {
    return InvalidArgument("also_maps names {} maps; the limit is {}", start.also_maps_size(),
                           kMostAlsoMaps);
  }
  for (const std::string& name : start.also_maps()) {
    if (std::ranges::count(setup.Maps(), name) == 0) setup.also_maps.push_back(name);
  }

  if (!start.cameras().empty()) setup.cameras.clear();
  std::set<std::string_view> names;
  for (const v1::Camera& camera : start.cameras()) {
    if (!camera.name().empty()) RETURN_IF_ERROR(limits.CheckName("a camera's name", camera.name()));
    if (!names.insert(camera.name()).second) {
      return InvalidArgument("two cameras are named '{}'", camera.name());
    }
    ASSIGN_OR_RETURN(setup.cameras.emplace_back(), FromWire(camera));
  }
  return setup;
}

absl::StatusOr<StreamSetup> SetupFor(const v1::LocalizeFrameRequest& request,
                                     const Limits& limits) {
  if (request.landmarks() == v1::LANDMARK_MODE_LEARN) {
    return InvalidArgument("a single frame never changes the map; open a stream to learn");
  }
  v1::StreamStart start;
  start.set_map(request.map());
  start.set_landmarks(request.landmarks());
  *start.add_cameras() = request.camera();
  *start.mutable_parameters() = request.parameters();
  return FromWire(start, limits);
}

Ticket TicketFor(const v1::Frame& frame) {
  Ticket ticket{frame.sequence(), Shorten(frame.source(), Limits::kSourceBytes),
                Shorten(frame.camera(), Limits::kSourceBytes)};
  if (const auto time = FromWire(frame.capture_time()); time.ok() && frame.has_capture_time()) {
    ticket.capture_time = *time;
  }
  return ticket;
}

absl::StatusOr<NewView> TakeView(v1::AddViewsRequest::NewView& view) {
  NewView value{.place = view.place()};
  ASSIGN_OR_RETURN(value.capture_time, CheckedCaptureTime(view.frame()));
  if (view.has_map_from_camera()) {
    ASSIGN_OR_RETURN(value.map_from_camera, FromWire(view.map_from_camera()));
  }
  if (view.frame().has_odom_from_base()) {
    const absl::StatusOr<Rigid3> odometry = FromWire(view.frame().odom_from_base());
    RETURN_IF_ERROR(WithContext(odometry.status(), "odom_from_base"));
    value.odom_from_camera = *odometry;
  }
  ASSIGN_OR_RETURN(value.data, TakeFrameData(*view.mutable_frame()));
  return value;
}

absl::StatusOr<TopologyPlan> FromWire(const v1::Topology& topology) {
  TopologyPlan plan;
  for (const v1::Place& place : topology.places()) {
    TopologyPlan::Entry& entry = plan.places.emplace_back();
    entry.name = place.name();
    for (const v1::Point2& corner : place.outline())
      entry.outline.emplace_back(corner.x(), corner.y());
    entry.neighbours.assign(place.neighbours().begin(), place.neighbours().end());
  }
  if (topology.has_grid()) {
    ASSIGN_OR_RETURN(plan.grid, FromWire(topology.grid()));
  }
  return plan;
}

absl::StatusOr<Realignment> FromWire(const v1::RealignRequest& request) {
  Realignment realignment;
  ASSIGN_OR_RETURN(realignment.new_from_old, FromWire(request.new_from_old()));
  if (request.has_grid()) {
    if (!request.grid().cell_places().empty()) {
      return InvalidArgument("the new grid must come without cell_places");
    }
    ASSIGN_OR_RETURN(realignment.grid, FromWire(request.grid()));
  }
  return realignment;
}

absl::StatusOr<TrainingSettings> FromWire(const v1::TrainRequest& request) {
  if (!v1::Recipe_IsValid(request.recipe())) {
    return InvalidArgument("the recipe {} is unknown", static_cast<int>(request.recipe()));
  }
  TrainingSettings settings{
      .recipe = request.recipe() == v1::RECIPE_PAPER ? Recipe::kPaper : Recipe::kDefault,
      .tune = request.tune(),
      .parameters = {request.parameters().begin(), request.parameters().end()}};
  RETURN_IF_ERROR(ValidateTrainingSettings(settings));
  return settings;
}

absl::StatusOr<LandmarkFilter> FromWire(const v1::DeleteLandmarksRequest& request,
                                        const MapState& map) {
  LandmarkFilter filter;
  for (const std::uint64_t id : request.ids()) filter.ids.insert({id});
  if (request.has_robot()) filter.added_by = request.robot();
  if (request.has_place()) {
    ASSIGN_OR_RETURN(filter.place, ShardNamed(request.place(), map));
  }
  if (request.has_since()) {
    ASSIGN_OR_RETURN(filter.added_since, FromWire(request.since()));
  }
  return filter;
}

absl::StatusOr<AdditionFilter> FromWire(const v1::UndoLearningRequest& request) {
  AdditionFilter filter;
  if (request.has_robot()) filter.robot = request.robot();
  if (request.has_since()) {
    ASSIGN_OR_RETURN(filter.since, FromWire(request.since()));
  }
  if (request.has_until()) {
    ASSIGN_OR_RETURN(filter.until, FromWire(request.until()));
  }
  RETURN_IF_ERROR(filter.Validate());
  return filter;
}

absl::StatusOr<PlaceId> ShardNamed(const std::string& place, const MapState& map) {
  return place.empty() ? kUnplaced : map.PlaceNamed(place);
}

}  // namespace wayfix
