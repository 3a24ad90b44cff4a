#include "client/cli/localize.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/cli/json.h"
#include "client/cli/reasons.h"
#include "client/cli/terminal.h"
#include "client/eval/judge.h"
#include "client/recording/trajectory.h"
#include "common/files.h"
#include "common/status.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

int CountEvents(const v1::Result& result, v1::LandmarkReport::Event event) {
  return std::ranges::count(result.landmarks(), event, &v1::LandmarkReport::event);
}

std::string DescribePlace(const v1::Result& result, bool with_map) {
  const auto name = [&](const std::string& map, const std::string& place) {
    return with_map && !place.empty() ? map + '/' + place : place;
  };
  if (result.status() != v1::STATUS_AMBIGUOUS) return name(result.map(), result.place());
  std::vector<std::string> places;
  for (const v1::Candidate& candidate : result.candidates()) {
    if (places.size() < 2) places.push_back(name(candidate.map(), candidate.place()) + "?");
  }
  return fmt::format("{}", fmt::join(places, " "));
}

std::string DescribePosition(const v1::Pose& pose) {
  const v1::Vector3& at = pose.position();
  return fmt::format("({:.2f}, {:.2f}, {:.2f})", at.x(), at.y(), at.z());
}

std::string DescribeTrackedPose(const v1::Result& result) {
  std::string text = "tracked at " + DescribePosition(result.tracked_pose());
  if (const auto& covariance = result.tracked_pose_covariance(); covariance.size() == 36) {
    text += fmt::format(" ± {:.2f} m", std::sqrt(covariance[0] + covariance[7] + covariance[14]));
  }
  return text;
}

std::string DescribeNamed(const v1::LandmarkReport& landmark) {
  std::string text = fmt::format(R"("{}")", landmark.name());
  if (landmark.has_position_in_base()) {
    const v1::Vector3& at = landmark.position_in_base();
    text += fmt::format(" {:.2f} m away", std::hypot(at.x(), at.y(), at.z()));
  }
  return landmark.moved() ? text + " (moved)" : text;
}

std::string DescribeEvidence(const v1::Result& result) {
  std::vector<std::string> parts;
  if (result.status() == v1::STATUS_BAD_FRAME) parts.push_back(result.reason());
  if (result.status() == v1::STATUS_LOCALIZED && !result.candidates(0).view().empty()) {
    parts.push_back("near " + result.candidates(0).view());
  }
  if (const int known = CountEvents(result, v1::LandmarkReport::EVENT_RECOGNIZED)) {
    parts.push_back(Count(known, "landmark"));
  }
  if (const int added = CountEvents(result, v1::LandmarkReport::EVENT_ADDED)) {
    parts.push_back(fmt::format("{} added", added));
  }
  if (const int gone = result.forgotten_size()) parts.push_back(fmt::format("{} forgotten", gone));
  for (const v1::LandmarkReport& landmark : result.landmarks()) {
    if (!landmark.name().empty()) parts.push_back(DescribeNamed(landmark));
  }
  if (result.has_pose()) parts.push_back("at " + DescribePosition(result.pose()));
  if (result.has_tracked_pose()) parts.push_back(DescribeTrackedPose(result));
  if (const std::string& cause = result.tracking().interruption(); !cause.empty()) {
    parts.push_back("track dropped: " + cause);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

// Prints each result as it comes, so the columns' widths are settled beforehand.
class ResultTable {
 public:
  ResultTable(const std::vector<Recording>& recordings, bool names_maps) : names_maps_(names_maps) {
    for (const Recording& recording : recordings) {
      for (const RecordedFrame& frame : recording.frames) {
        source_width_ = std::max(source_width_, recording.Source(frame).size());
      }
    }
  }

  void Print(const v1::Result& result) {
    if (!std::exchange(has_header_, true)) PrintRow("FRAME", "STATUS", "PLACE", "P", "VOTES", "");
    PrintRow(result.source(), StatusInWords(result.status()), DescribePlace(result, names_maps_),
             result.candidates().empty()
                 ? ""
                 : fmt::format("{:.2f}", result.candidates(0).probability()),
             result.votes().empty()
                 ? ""
                 : fmt::format("{}/{}", result.votes(0).votes(), result.possible_votes()),
             DescribeEvidence(result));
  }

 private:
  void PrintRow(std::string_view source, std::string_view status, std::string_view place,
                std::string_view probability, std::string_view votes,
                std::string_view evidence) const {
    std::string row = fmt::format(
        "{}  {:13}  {}  {:>4}  {:>5}  {}", PadRight(source, source_width_), status,
        PadRight(place, names_maps_ ? 32 : 20), probability, votes, Printable(evidence));
    row.erase(row.find_last_not_of(' ') + 1);
    fmt::print("{}\n", row);
  }

  bool names_maps_;
  std::size_t source_width_ = 5;
  bool has_header_ = false;
};

// What the user is told once the stream is over.
struct Totals {
  void Add(const v1::Result& result) {
    ++frames;
    ++by_status[StatusInWords(result.status())];
    added += CountEvents(result, v1::LandmarkReport::EVENT_ADDED);
    recognized += CountEvents(result, v1::LandmarkReport::EVENT_RECOGNIZED);
    if (result.status() == v1::STATUS_LOCALIZED) ++fixes_by_map[result.map()];
    tracked += result.has_tracked_pose() ? 1 : 0;
    if (result.solved_frame() && result.has_pose()) solved_maps.insert(result.map());
    reasons.Add(result);
    if (result.has_refreshing()) {
      offered = offered.value_or(0) + result.refreshing().views_offered();
      if (!result.refreshing().reason().empty()) ++not_refreshing[result.refreshing().reason()];
    }
    if (result.status() == v1::STATUS_BAD_FRAME && first_bad.empty()) {
      first_bad = fmt::format("{}: {}", result.source(), result.reason());
    }
    if (result.learning().outcome() == v1::Learning::OUTCOME_PAUSED) {
      ++paused[result.learning().reason()];
    }
  }

  std::string Describe() const {
    std::string text = fmt::format("{}: {}.", Count(frames, "frame"), ListCounts(by_status));
    if (fixes_by_map.size() > 1) {
      std::vector<std::string> maps;
      maps.reserve(fixes_by_map.size());
      for (const auto& [map, fixes] : fixes_by_map) {
        maps.push_back(fmt::format("{} in {}", fixes, Printable(map)));
      }
      text += fmt::format(" Fixes: {}.", fmt::join(maps, ", "));
    }
    if (tracked > 0) text += fmt::format(" {} with a tracked pose.", tracked);
    if (added + recognized > 0) {
      text += fmt::format(" Landmarks: {} added, {}.", added, Count(recognized, "sighting"));
    }
    if (offered) text += fmt::format(" {} offered to the map.", Count(*offered, "view"));
    return text;
  }

  std::size_t frames = 0;
  std::map<std::string, int> by_status;
  std::map<std::string, int> fixes_by_map;
  std::set<std::string> solved_maps;
  int tracked = 0;
  int added = 0;
  int recognized = 0;
  std::string first_bad;
  Reasons reasons;
  std::map<std::string, int> paused;          // Frames, by the reason.
  std::map<std::string, int> not_refreshing;  // Likewise.
  std::optional<int> offered;
};

absl::Status ReportTotals(const Context& context, const Totals& totals, bool wants_poses) {
  if (!context.json) fmt::print("\n{}\n", totals.Describe());
  std::fflush(stdout);
  if (!context.json) totals.reasons.NoteMissingFixes();
  if (wants_poses) totals.reasons.NoteMissingPoses();
  for (const std::string& map : totals.solved_maps) {
    Note(fmt::format(
        R"(poses in "{}" are in a frame that Wayfix made, which no other localizer shares)", map));
  }
  for (const auto& [reason, count] : totals.paused) {
    Note(fmt::format("learning was paused for {}: {}", Count(count, "frame"), reason));
  }
  for (const auto& [reason, count] : totals.not_refreshing) {
    Note(fmt::format("{} could not refresh the map: {}", Count(count, "frame"), reason));
  }
  if (totals.first_bad.empty()) return absl::OkStatus();
  return InvalidArgument(
      "{}, starting with {}",
      Count(totals.by_status.at(StatusInWords(v1::STATUS_BAD_FRAME)), "bad frame"),
      totals.first_bad);
}

}  // namespace

absl::StatusOr<ReplayOptions> ToReplayOptions(const StreamArguments& arguments,
                                              const std::vector<Recording>& recordings) {
  for (const Recording& recording : recordings) {
    if (arguments.use_poses && std::ranges::none_of(recording.frames, IsPosed)) {
      return InvalidArgument("--use-poses is given, but {} has no poses", recording.name);
    }
  }
  ReplayOptions options{.use_poses = arguments.use_poses};
  options.start.set_map(arguments.map);
  for (const std::string& map : arguments.also_maps) options.start.add_also_maps(map);
  options.start.set_robot(arguments.robot);
  options.start.set_independent(arguments.independent);
  options.start.set_refresh(arguments.refresh);
  options.start.set_landmarks(arguments.landmarks);
  RETURN_IF_ERROR(ParseSettings(arguments.settings, *options.start.mutable_parameters()));
  return options;
}

std::string TrajectoryLine(const Replayed& replayed) {
  const v1::Result& result = replayed.result;
  const absl::StatusOr<Rigid3> pose = FromWire(result.pose());
  if (!result.has_pose() || !pose.ok()) return "";
  const Timestamp by_index = std::chrono::seconds(replayed.index);
  return FormatTumPose(
      result.has_capture_time() ? FromWire(result.capture_time()).value_or(by_index) : by_index,
      *pose);
}

absl::Status RunLocalize(const Context& context, const LocalizeOptions& options) {
  RecordingArguments arguments = options.recordings;
  arguments.paths.insert(arguments.paths.end(), options.other_cameras.begin(),
                         options.other_cameras.end());
  ASSIGN_OR_RETURN(const std::vector<Recording> cameras, OpenAll(arguments, Labelling::kSkip));
  if (cameras.size() > 1 + options.other_cameras.size()) {
    return InvalidArgument("localize takes one recording; give each other camera's with --camera");
  }
  ASSIGN_OR_RETURN(const ReplayOptions replay, ToReplayOptions(options.stream, cameras));
  std::size_t frames = 0;
  for (const Recording& camera : cameras) frames += camera.frames.size();

  const bool several_maps = !options.stream.also_maps.empty();
  ResultTable table(cameras, several_maps);
  Totals totals;
  std::string trajectory;
  ProgressBar bar;
  const bool rows_show_progress = isatty(STDOUT_FILENO) == 1;
  RETURN_IF_ERROR(Replay(context.connection, cameras, replay, [&](const Replayed& replayed) {
    if (context.json) {
      fmt::print("{}\n", ToJson(replayed.result, Defaults::kOmit));
    } else {
      table.Print(replayed.result);
    }
    std::fflush(stdout);
    totals.Add(replayed.result);
    // Each map has a frame of its own, and a trajectory can have only one.
    const bool in_first_map = !several_maps || replayed.result.map() == options.stream.map;
    if (replayed.camera == 0 && in_first_map) trajectory += TrajectoryLine(replayed);
    if (!rows_show_progress) bar.Update("Localizing", totals.frames, frames);
  }));
  bar.Clear();
  if (const auto& path = options.stream.trajectory; !path.empty()) {
    RETURN_IF_ERROR(WriteFile(path, trajectory));
  }
  return ReportTotals(context, totals, !options.stream.trajectory.empty());
}

}  // namespace wayfix::client
