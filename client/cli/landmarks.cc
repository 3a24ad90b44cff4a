#include "client/cli/landmarks.h"

#include <algorithm>
#include <span>
#include <utility>

#include <absl/strings/numbers.h>
#include <absl/time/time.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/cli/arguments.h"
#include "client/cli/json.h"
#include "client/cli/past_time.h"
#include "client/cli/terminal.h"
#include "common/files.h"
#include "common/status.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

std::string LocalTime(const google::protobuf::Timestamp& time, const char* format) {
  return absl::FormatTime(format, absl::FromUnixSeconds(time.seconds()), absl::LocalTimeZone());
}

std::string PlaceOf(const v1::Landmark& landmark) {
  return landmark.place().empty() ? "(unplaced)" : landmark.place();
}

std::string PositionOf(const v1::Landmark& landmark) {
  const v1::Vector3& at = landmark.position();
  return landmark.has_position() ? fmt::format("{:.2f} {:.2f} {:.2f}", at.x(), at.y(), at.z()) : "";
}

std::string ConditionOf(const v1::Landmark& landmark) {
  if (landmark.condition() == v1::Landmark::CONDITION_MISSING) return "missing";
  return landmark.condition() == v1::Landmark::CONDITION_MOVED ? "moved" : "present";
}

std::vector<std::string> ToRow(const v1::Landmark& landmark) {
  const std::string id = std::to_string(landmark.id());
  if (landmark.state() == v1::Landmark::STATE_FORGOTTEN) return {id, "(forgotten)"};
  if (landmark.state() == v1::Landmark::STATE_MERGED) {
    return {id, fmt::format("(merged into {})", landmark.merged_into())};
  }
  const bool present = landmark.condition() == v1::Landmark::CONDITION_PRESENT;
  return {
      id,
      PlaceOf(landmark),
      std::to_string(landmark.sightings()),
      fmt::format("{:.2f}", landmark.weights().color()),
      fmt::format("{:.2f}", landmark.weights().saliency()),
      fmt::format("{:.2f}", landmark.weights().stereo()),
      PositionOf(landmark),
      LocalTime(landmark.added_time(), "%Y-%m-%d %H:%M:%S"),
      landmark.added_by(),
      present ? landmark.name() : fmt::format("{} ({})", landmark.name(), ConditionOf(landmark))};
}

void Print(const Context& context, std::span<const v1::Landmark> landmarks) {
  if (context.json) {
    for (const v1::Landmark& landmark : landmarks) fmt::print("{}\n", ToJson(landmark));
    return;
  }
  Table table({"ID", "PLACE", "SIGHTINGS", "COLOR", "SALIENCY", "STEREO", "POSITION", "ADDED", "BY",
               "NAME"});
  for (const v1::Landmark& landmark : landmarks) table.AddRow(ToRow(landmark));
  fmt::print("{}", landmarks.empty() ? "No landmarks.\n" : table.ToString());
}

// The source of the view whose name comes next after `name`, or else last. `views` is not empty.
const std::string& NearestSource(const std::vector<v1::View>& views, std::string_view name) {
  const auto key = [&](const v1::View& view) {
    const std::string_view source = view.source();
    return name.find('/') == name.npos ? source.substr(source.rfind('/') + 1) : source;
  };
  const auto rank = [&](const v1::View& view) { return std::pair(key(view) < name, key(view)); };
  const v1::View& next = *std::ranges::min_element(views, {}, rank);
  return (key(next) < name ? *std::ranges::max_element(views, {}, key) : next).source();
}

// `view` is an id, a source, or a file name that only one recording has.
absl::StatusOr<std::uint64_t> FindView(const Context& context, const std::string& map,
                                       const std::string& view) {
  if (std::uint64_t id = 0; absl::SimpleAtoi(view, &id)) return id;
  ASSIGN_OR_RETURN(const std::vector<v1::View> views, context.maps.ListViews(map));
  std::vector<std::string> described;
  std::uint64_t id = 0;
  for (const v1::View& each : views) {
    if (each.source() != view && !each.source().ends_with("/" + view)) continue;
    id = each.id();
    described.push_back(fmt::format(R"({} is "{}")", id, each.source()));
  }
  if (described.size() == 1) return id;
  if (!described.empty()) {
    return InvalidArgument(R"(several views are called "{}"; give an id: {})", view,
                           fmt::join(described, ", "));
  }
  if (views.empty()) return NotFound(R"(map "{}" has no views)", map);
  return NotFound(
      R"(map "{}" has no view "{}"; training drops frames that repeat another, and the nearest )"
      R"(name is "{}")",
      map, view, NearestSource(views, view));
}

}  // namespace

absl::Status RunListLandmarks(const Context& context, const ListLandmarksOptions& options) {
  v1::ListLandmarksRequest request;
  request.set_map(options.map);
  request.set_include_retired(options.all);
  if (options.place) request.set_place(*options.place);
  ASSIGN_OR_RETURN(const std::vector<v1::Landmark> landmarks, context.maps.ListLandmarks(request));
  Print(context, landmarks);
  return absl::OkStatus();
}

absl::Status RunShowLandmark(const Context& context, const ShowLandmarkOptions& options) {
  ASSIGN_OR_RETURN(const v1::Landmark landmark, context.maps.GetLandmark(options.map, options.id));
  Print(context, {&landmark, 1});
  return absl::OkStatus();
}

absl::Status RunSaveView(const Context& context, const SaveViewOptions& options) {
  if (std::error_code error; std::filesystem::exists(options.file, error)) {
    return AlreadyExists("{} already exists", options.file.string());
  }
  ASSIGN_OR_RETURN(const std::uint64_t id, FindView(context, options.map, options.view));
  ASSIGN_OR_RETURN(const v1::Image image, context.maps.GetViewImage(options.map, id));
  RETURN_IF_ERROR(WriteFile(options.file, image.data()));
  if (!context.json) fmt::print("Wrote view {} to {}\n", id, Printable(options.file.string()));
  return absl::OkStatus();
}

absl::Status RunAddLandmark(const Context& context, const AddLandmarkOptions& options) {
  ASSIGN_OR_RETURN(const std::uint64_t view, FindView(context, options.map, options.view));
  v1::AddLandmarkRequest request;
  request.set_map(options.map);
  request.set_name(options.name);
  request.set_view_id(view);
  v1::Box& box = *request.mutable_box();
  box.set_x(options.box.at(0));
  box.set_y(options.box.at(1));
  box.set_width(options.box.at(2));
  box.set_height(options.box.at(3));
  ASSIGN_OR_RETURN(const v1::Landmark landmark, context.maps.AddLandmark(request));
  Print(context, {&landmark, 1});
  if (!landmark.has_position()) {
    Note("It has no position yet, since the view lacks a pose, or depths within the box.");
  }
  return absl::OkStatus();
}

absl::Status RunNameLandmark(const Context& context, const NameLandmarkOptions& options) {
  v1::NameLandmarkRequest request;
  request.set_map(options.map);
  request.set_id(options.id);
  request.set_name(options.name);
  request.set_accept_move(options.accept_move);
  ASSIGN_OR_RETURN(const v1::Landmark landmark, context.maps.NameLandmark(request));
  Print(context, {&landmark, 1});
  return absl::OkStatus();
}

std::string DescribeNamedLandmarks(const v1::DescribeMapResponse& map) {
  if (map.named_landmarks().empty()) return "";
  Table table({"LANDMARK", "ID", "PLACE", "POSITION", "LAST SEEN", "CONDITION"});
  for (const v1::Landmark& landmark : map.named_landmarks()) {
    table.AddRow({landmark.name(), std::to_string(landmark.id()), PlaceOf(landmark),
                  PositionOf(landmark), LocalTime(landmark.last_seen_time(), "%Y-%m-%d %H:%M:%S"),
                  ConditionOf(landmark)});
  }
  return "\n" + table.ToString();
}

absl::Status RunDeleteLandmarks(const Context& context, const DeleteLandmarksOptions& options) {
  v1::DeleteLandmarksRequest request;
  request.set_map(options.map);
  request.mutable_ids()->Assign(options.ids.begin(), options.ids.end());
  std::string which;
  if (!options.ids.empty()) which += fmt::format(" {}", fmt::join(options.ids, ", "));
  if (options.place) {
    request.set_place(*options.place);
    which += fmt::format(R"( in "{}")", *options.place);
  }
  if (options.robot || options.since) which += " added";
  if (options.robot) {
    request.set_robot(*options.robot);
    which += fmt::format(R"( by "{}")", *options.robot);
  }
  if (options.since) {
    ASSIGN_OR_RETURN(const absl::Time since, ParsePastTime("--since", *options.since));
    *request.mutable_since() = ToWire(absl::ToChronoNanoseconds(since - absl::UnixEpoch()));
    which += " since " + LocalTime(request.since(), "%Y-%m-%d %H:%M:%S %Z");
  }
  if (which.empty()) return InvalidArgument("say which: ids, --place, --robot or --since");
  RETURN_IF_ERROR(Confirm(fmt::format("Delete the landmarks{} for good?", which), options.yes));
  ASSIGN_OR_RETURN(const auto response, context.maps.DeleteLandmarks(request));
  fmt::print("{}\n",
             context.json ? ToJson(response) : "Deleted " + Count(response.deleted(), "landmark"));
  return absl::OkStatus();
}

}  // namespace wayfix::client
