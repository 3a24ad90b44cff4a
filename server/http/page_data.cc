#include "server/http/page_data.h"

#include <algorithm>
#include <utility>

#include "server/http/frame_json.h"
#include "server/store/landmark_records.h"
#include "server/wire/listings.h"
#include "server/wire/map_wire.h"
#include "server/wire/requests.h"
#include "server/wire/results.h"

namespace wayfix {
namespace {

constexpr std::size_t kShownViews = 24;
constexpr std::size_t kShownLandmarks = 96;
// The robots that are not chosen have short trails, and shorter ones in a large fleet.
constexpr std::size_t kShortTrailPoints = 60;
constexpr std::size_t kFleetTrailPoints = 3000;

absl::StatusOr<Json> ViewsJson(const OpenMap& map, const MapState& state, PlaceId place) {
  ASSIGN_OR_RETURN(std::vector<StoredView> views, ReadViews(map.store().records(), map.id()));
  std::erase_if(views, [&](const StoredView& stored) { return stored.view.place != place; });
  const std::size_t shown = std::min(views.size(), kShownViews);
  Json json = Json::array();
  for (std::size_t i = 0; i < shown; ++i) {
    json.push_back(ToJson(ToWire(views[i * views.size() / shown].view, state)));
  }
  return json;
}

absl::StatusOr<Json> LandmarksJson(const OpenMap& map, PlaceId place) {
  const std::unique_ptr<const RecordReader> records = map.store().records().Snapshot();
  std::vector<Landmark> landmarks;
  RETURN_IF_ERROR(ScanLandmarks(*records, map.id(), place, [&](Landmark landmark) {
    landmarks.push_back(std::move(landmark));
    return true;
  }));
  std::ranges::stable_sort(landmarks, std::greater{}, [](const Landmark& landmark) {
    return std::pair(landmark.named(), landmark.sightings);
  });
  landmarks.resize(std::min(landmarks.size(), kShownLandmarks));
  Json json = Json::array();
  for (const Landmark& landmark : landmarks) {
    ASSIGN_OR_RETURN(const Thumbnail thumbnail, ReadThumbnail(*records, map.id(), landmark.id));
    json.push_back({{"id", std::to_string(landmark.id.value)},
                    {"sightings", landmark.sightings},
                    {"weights", ToJson(ToWire(landmark.weights))},
                    {"thumbnail", ImageUrl("jpeg", thumbnail.jpeg)},
                    {"masks", ImageUrl("png", thumbnail.masks_png)}});
  }
  return json;
}

}  // namespace

std::string MapNamesJson(Engine& engine, const Grant& grant) {
  Json names = Json::array();
  for (const std::shared_ptr<OpenMap>& map : engine.maps().List()) {
    if (grant.Covers(map->name())) names.push_back(map->name());
  }
  return ToText(names);
}

std::string MapJson(OpenMap& map, Engine& engine) {
  Json json = ToJson(Describe(map, /*with_grid=*/false, engine));
  json["layout_version"] = map.state()->layout.version;
  return ToText(json);
}

std::string RobotsJson(const OpenMap& map, const std::string& chosen, Engine& engine) {
  RobotBoard& board = engine.streams().board();
  board.Watch(map.name(), chosen);
  std::vector<RobotStatus> fleet = board.List();
  std::erase_if(fleet, [&](const RobotStatus& robot) { return robot.map != map.name(); });
  Json robots = Json::array();
  for (const RobotStatus& robot : fleet) {
    Json& json =
        robots.emplace_back(Json{{"name", robot.robot},
                                 {"status", v1::Status_Name(ToWire(robot.status))},
                                 {"place", robot.place},
                                 {"age_s", Seconds(SteadyClock::now() - robot.last_frame).count()},
                                 {"position", TrailPointJson(robot.trail->latest())},
                                 {"trail", Json::array()},
                                 {"losses", Json::array()}});
    const std::size_t points = robot.robot == chosen
                                   ? Trail::kMaxPoints
                                   : std::min(kShortTrailPoints, kFleetTrailPoints / fleet.size());
    for (const TrailPoint& point : robot.trail->LastPoints(points)) {
      json["trail"].push_back(TrailPointJson(point));
    }
    if (robot.robot != chosen) continue;
    for (const Loss& loss : robot.trail->losses()) json["losses"].push_back(LossJson(loss));
    if (robot.latest) json["frame"] = FrameJson(*robot.latest);
  }
  return ToText(robots);
}

absl::StatusOr<std::string> PlaceJson(const OpenMap& map, const std::string& place) {
  const std::shared_ptr<const MapState> state = map.state();
  ASSIGN_OR_RETURN(const PlaceId id, ShardNamed(place, *state));
  Json json;
  ASSIGN_OR_RETURN(json["views"], ViewsJson(map, *state, id));
  ASSIGN_OR_RETURN(json["landmarks"], LandmarksJson(map, id));
  return ToText(json);
}

absl::StatusOr<std::string> LocalizePhotographJson(const OpenMap& map, std::string photograph,
                                                   Engine& engine) {
  SentFrame frame{.data = {.image = {.bytes = std::move(photograph)}}};
  // As an unrelated photograph, it says nothing about how robots fare where it was taken.
  StreamSetup setup{.map = map.name(), .options = {.independent = true}};
  ASSIGN_OR_RETURN(const FrameResult result,
                   engine.streams().AnswerOne(std::move(setup), {}, std::move(frame)));
  return ToText(FrameJson(result));
}

}  // namespace wayfix
