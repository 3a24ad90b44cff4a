#include "client/cli/landmarks.h"

#include <span>

#include <absl/time/clock.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include "client/cli/arguments.h"
#include "client/cli/json.h"
#include "client/cli/terminal.h"
#include "common/status.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

std::string LocalTime(const google::protobuf::Timestamp& time, const char* format) {
  return absl::FormatTime(format, absl::FromUnixSeconds(time.seconds()), absl::LocalTimeZone());
}

std::vector<std::string> ToRow(const v1::Landmark& landmark) {
  const std::string id = std::to_string(landmark.id());
  if (landmark.state() == v1::Landmark::STATE_FORGOTTEN) return {id, "(forgotten)"};
  if (landmark.state() == v1::Landmark::STATE_MERGED) {
    return {id, fmt::format("(merged into {})", landmark.merged_into())};
  }
  const v1::Vector3& at = landmark.position();
  return {
      id,
      landmark.place().empty() ? "(unplaced)" : landmark.place(),
      std::to_string(landmark.sightings()),
      fmt::format("{:.2f}", landmark.weights().color()),
      fmt::format("{:.2f}", landmark.weights().saliency()),
      fmt::format("{:.2f}", landmark.weights().stereo()),
      landmark.has_position() ? fmt::format("{:.2f} {:.2f} {:.2f}", at.x(), at.y(), at.z()) : "",
      LocalTime(landmark.added_time(), "%Y-%m-%d %H:%M:%S"),
      landmark.added_by()};
}

void Print(const Context& context, std::span<const v1::Landmark> landmarks) {
  if (context.json) {
    for (const v1::Landmark& landmark : landmarks) fmt::print("{}\n", ToJson(landmark));
    return;
  }
  Table table(
      {"ID", "PLACE", "SIGHTINGS", "COLOR", "SALIENCY", "STEREO", "POSITION", "ADDED", "BY"});
  for (const v1::Landmark& landmark : landmarks) table.AddRow(ToRow(landmark));
  fmt::print("{}", landmarks.empty() ? "No landmarks.\n" : table.ToString());
}

// A time without an offset is local, as the table prints it.
absl::StatusOr<absl::Time> ParseSince(const std::string& text) {
  if (absl::Duration ago; absl::ParseDuration(text, &ago) && ago > absl::ZeroDuration() &&
                          ago != absl::InfiniteDuration()) {
    return absl::Now() - ago;
  }
  for (const char* format : {absl::RFC3339_full, "%Y-%m-%d%ET%H:%M:%E*S", "%Y-%m-%d%ET%H:%M",
                             "%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    absl::Time time;
    // Without the check on the year, "01-02-03" would reach back two thousand years.
    if (text.find('-') == 4 &&
        absl::ParseTime(format, text, absl::LocalTimeZone(), &time, nullptr)) {
      return time;
    }
  }
  return InvalidArgument(
      R"(--since is "{}"; must be like "2025-03-14 09:30", "2025-03-14T08:30:00Z" or "90m")", text);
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
    ASSIGN_OR_RETURN(const absl::Time since, ParseSince(*options.since));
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
