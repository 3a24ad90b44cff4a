#include "client/cli/inspect.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/cli/json.h"
#include "client/cli/terminal.h"
#include "client/recording/frame_check.h"
#include "client/site/topology_file.h"
#include "common/status.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

std::string Coverage(const Recording& recording, bool (*has)(const RecordedFrame&)) {
  const auto count = std::ranges::count_if(recording.frames, has);
  return count == 0 ? "none" : Count(count, "frame");
}

std::string DescribeRange(const Recording& recording) {
  if (!recording.range_kind) return "none";
  const RangeKind kind = *recording.range_kind;
  const std::string coverage = Coverage(recording, HasRange);
  if (kind == RangeKind::kRightImage) {
    return fmt::format("{} with a right image{}", coverage,
                       recording.NeedsRectifying() ? ", rectified when sent" : "");
  }
  const bool depth = kind == RangeKind::kDepth;
  std::string text = fmt::format("{} with {}", coverage, depth ? "depth" : "disparity");
  if (!recording.range_unit) return text;
  return fmt::format("{}, {:g} {} a count", text, *recording.range_unit, depth ? "m" : "px");
}

std::string DescribeCalibration(const std::optional<Calibration>& calibration) {
  if (!calibration) return "none";
  const auto& [size, fx, fy, cx, cy] = calibration->pinhole;
  std::string text = fmt::format("{}x{}, fx {:g}, fy {:g}, cx {:g}, cy {:g}", size.width,
                                 size.height, fx, fy, cx, cy);
  if (calibration->distorts()) {
    text += fmt::format(", {} ({:.4g})",
                        calibration->lens == Lens::kEquidistant ? "fisheye" : "radial-tangential",
                        fmt::join(calibration->distortion, " "));
  }
  if (calibration->baseline_m > 0) {
    text += fmt::format(", baseline {:.4f} m", calibration->baseline_m);
  }
  return text;
}

std::string DescribeLabels(const Recording& recording) {
  std::set<std::string> places;
  for (const RecordedFrame& frame : recording.frames) places.insert(frame.place);
  places.erase("");
  if (places.empty()) return "none";
  return fmt::format(
      "{} in {}",
      Coverage(recording, [](const RecordedFrame& frame) { return !frame.place.empty(); }),
      Count(places.size(), "place"));
}

std::string DescribeSupport(const Recording& recording, const FrameCheck& check) {
  if (check.usable == 0) return "nothing, as no frame can be used";
  const bool odometry = std::ranges::any_of(recording.frames, HasOdometry);
  const bool metric =
      check.with_metric_range > 0 || std::ranges::any_of(recording.frames, HasEitherPose);
  if (recording.rig && metric)
    return odometry ? "places, poses and tracking" : "places and poses; tracking needs odometry";
  std::vector<std::string_view> needs;
  if (!recording.rig) needs.emplace_back("a calibration");
  if (!metric && (recording.rig || !recording.range_kind)) {
    const bool pair = recording.range_kind && recording.range_kind != RangeKind::kDepth &&
                      recording.rig->baseline_m == 0;
    needs.emplace_back(pair ? "the pair's baseline" : "range, odometry or given poses");
  }
  return fmt::format("places; poses need {}", fmt::join(needs, ", and "));
}

// A line for each reason, with the first frame that it applies to.
std::vector<std::string> ListProblems(const Recording& recording, const FrameCheck& check) {
  std::vector<std::string> lines;
  lines.reserve(check.problems.size());
  for (const auto& [reason, frames] : check.problems) {
    lines.push_back(fmt::format("{} ({}{}): {}", Count(frames.size(), "frame"),
                                recording.frames[frames.front()].name,
                                frames.size() > 1 ? " and others" : "", reason));
  }
  return lines;
}

void PrintOverview(const Recording& recording, const FrameCheck& check) {
  Table table({recording.name, recording.layout});
  table.AddRow(
      {"Frames", fmt::format("{}, from {} to {}", recording.frames.size(),
                             recording.frames.front().name, recording.frames.back().name)});
  table.AddRow({"Times", Coverage(recording, [](const RecordedFrame& frame) {
                  return frame.capture_time.has_value();
                })});
  table.AddRow({"Poses", Coverage(recording, IsPosed)});
  table.AddRow({"Odometry", Coverage(recording, HasOdometry)});
  table.AddRow({"Range", DescribeRange(recording)});
  table.AddRow({"Calibration", DescribeCalibration(recording.SentCalibration())});
  table.AddRow({"Labels", DescribeLabels(recording)});
  table.AddRow({"Supports", DescribeSupport(recording, check)});
  const char* title = "Problems";
  if (check.problems.empty()) table.AddRow({title, "none"});
  for (const std::string& line : ListProblems(recording, check))
    table.AddRow({std::exchange(title, ""), line});
  fmt::print("{}", table.ToString());
}

// The messages of an upload, without their images.
void PrintMessages(const Recording& recording) {
  v1::AddViewsRequest::Start start;
  start.set_recording(recording.name);
  if (const auto calibration = recording.SentCalibration()) {
    *start.mutable_calibration() = ToWire(*calibration);
  }
  fmt::print("{}\n", ToJson(start, Defaults::kOmit));
  for (const RecordedFrame& frame : recording.frames) {
    MapClient::NewView view;
    view.mutable_frame()->set_source(recording.Source(frame));
    view.set_place(frame.place);
    if (frame.capture_time)
      *view.mutable_frame()->mutable_capture_time() = ToWire(*frame.capture_time);
    if (frame.odom_from_camera)
      *view.mutable_frame()->mutable_odom_from_base() = ToWire(*frame.odom_from_camera);
    if (frame.map_from_camera) *view.mutable_map_from_camera() = ToWire(*frame.map_from_camera);
    fmt::print("{}\n", ToJson(view, Defaults::kOmit));
  }
}

void PrintGrid(const v1::Grid& grid) {
  const Rigid3 origin = FromWire(grid.map_from_grid()).value_or(Rigid3());
  const auto cells = [&](std::int8_t occupancy) {
    return std::ranges::count(grid.occupancy(), static_cast<char>(occupancy));
  };
  fmt::print("Grid of {}x{} cells of {:g} m, from ({:g}, {:g}) at {:g}°\n", grid.width(),
             grid.height(), grid.resolution_m(), origin.translation[0], origin.translation[1],
             std::atan2(origin.rotation(1, 0), origin.rotation(0, 0)) * 180 / std::numbers::pi);
  fmt::print("{} free, {} occupied, {} unknown\n", cells(0), cells(100), cells(-1));
}

void PrintTopology(const v1::Topology& topology) {
  if (topology.has_grid()) PrintGrid(topology.grid());
  Table table({"PLACE", "CORNERS", "CELLS", "NEIGHBOURS"});
  std::vector<std::size_t> cells(topology.places_size() + 1);
  for (const std::uint32_t number : topology.grid().cell_places()) ++cells[number];
  std::map<std::string, std::set<std::string>> neighbours;  // A file names a link at either end.
  for (const v1::Place& place : topology.places()) {
    for (const std::string& other : place.neighbours()) {
      neighbours[place.name()].insert(other);
      neighbours[other].insert(place.name());
    }
  }
  for (int i = 0; i < topology.places_size(); ++i) {
    const v1::Place& place = topology.places(i);
    table.AddRow({place.name(), std::to_string(place.outline_size()), std::to_string(cells[i + 1]),
                  fmt::format("{}", fmt::join(neighbours[place.name()], ", "))});
  }
  if (!topology.places().empty()) fmt::print("{}", table.ToString());
}

}  // namespace

absl::Status RunInspect(const Context& context, const InspectOptions& options) {
  if (options.recordings.paths.empty() && options.topology.empty()) {
    return InvalidArgument("name a recording, or a --topology");
  }
  ASSIGN_OR_RETURN(const std::vector<Recording> recordings,
                   OpenAll(options.recordings, Labelling::kAssign));
  if (!options.topology.empty()) {
    ASSIGN_OR_RETURN(const v1::Topology topology, LoadTopology(options.topology));
    if (context.json) {
      fmt::print("{}\n", ToJson(topology, Defaults::kOmit));
    } else {
      PrintTopology(topology);
    }
  }
  for (const Recording& recording : recordings) {
    ProgressBar bar;
    const FrameCheck check = CheckFrames(recording, [&](std::size_t done) {
      bar.Update("Reading " + recording.name, done, recording.frames.size());
    });
    bar.Clear();
    if (context.json) {
      PrintMessages(recording);
      for (const std::string& line : ListProblems(recording, check))
        Note(recording.name + ": " + line);
      continue;
    }
    if (&recording != &recordings.front() || !options.topology.empty()) fmt::print("\n");
    PrintOverview(recording, check);
  }
  return absl::OkStatus();
}

}  // namespace wayfix::client
