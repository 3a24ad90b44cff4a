#include "server/http/page_data.h"

#include <algorithm>
#include <utility>

#include <google/protobuf/util/json_util.h>

#include "server/http/json.h"
#include "server/store/landmark_records.h"
#include "server/wire/listings.h"
#include "server/wire/map_wire.h"
#include "server/wire/requests.h"
#include "server/wire/results.h"

namespace wayfix {
namespace {

constexpr std::size_t kShownViews = 24;
constexpr std::size_t kShownLandmarks = 96;

Json ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = true;
  std::string text;
  if (!google::protobuf::util::MessageToJsonString(message, &text, options).ok()) return nullptr;
  return Json::parse(text);
}

// The result with its picture, and each landmark's box as shares of that picture.
Json FrameJson(const FrameResult& result) {
  constexpr int kQuality = 80;
  Json json = {{"result", ToJson(ToWire(result))}, {"boxes", Json::array()}};
  if (result.picture.empty()) return json;
  json["picture"] = ImageUrl("jpeg", EncodeJpeg(result.picture, kQuality));
  const cv::Size2f size = result.picture.size();
  for (const LandmarkReport& landmark : result.answer.landmarks) {
    const cv::Rect2f& box = landmark.box;
    json["boxes"].push_back({box.x / size.width, box.y / size.height, box.width / size.width,
                             box.height / size.height});
  }
  return json;
}

// The camera on the floor plan: where its verified pose is, or else its closest view's.
Json PositionJson(const FrameResult& result) {
  const FrameAnswer& answer = result.answer;
  std::optional<Rigid3> pose;
  if (answer.pose) {
    pose = answer.pose->map_from_camera.pose;
  } else if (answer.place.place && !answer.place.candidates.empty()) {
    const View* view = result.map->FindView(answer.place.candidates.front().view);
    if (view != nullptr) pose = view->map_from_camera;
  }
  if (!pose) return nullptr;
  const cv::Vec3d ahead = pose->rotation * cv::Vec3d(0, 0, 1);
  return {{"x", pose->translation[0]},
          {"y", pose->translation[1]},
          {"yaw", std::atan2(ahead[1], ahead[0])}};
}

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
  std::ranges::stable_sort(landmarks, std::greater{}, &Landmark::sightings);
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
  Json robots = Json::array();
  for (const RobotStatus& robot : board.List()) {
    if (robot.map != map.name()) continue;
    Json& json = robots.emplace_back(
        Json{{"name", robot.robot},
             {"status", v1::Status_Name(ToWire(robot.status))},
             {"place", robot.place},
             {"age_s", Seconds(SteadyClock::now() - robot.last_frame).count()}});
    if (!robot.latest) continue;
    json["position"] = PositionJson(*robot.latest);
    if (robot.robot == chosen) json["frame"] = FrameJson(*robot.latest);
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
  ASSIGN_OR_RETURN(const FrameResult result,
                   engine.streams().AnswerOne({.map = map.name()}, {}, std::move(frame)));
  return ToText(FrameJson(result));
}

}  // namespace wayfix
