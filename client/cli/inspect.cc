#include "client/cli/inspect.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "client/cli/json.h"
#include "client/cli/terminal.h"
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
  const std::string coverage =
      Coverage(recording, [](const RecordedFrame& frame) { return !frame.range.empty(); });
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

void PrintOverview(const Recording& recording) {
  Table table({recording.name, recording.layout});
  table.AddRow(
      {"Frames", fmt::format("{}, from {} to {}", recording.frames.size(),
                             recording.frames.front().name, recording.frames.back().name)});
  table.AddRow({"Times", Coverage(recording, [](const RecordedFrame& frame) {
                  return frame.capture_time.has_value();
                })});
  table.AddRow({"Poses", Coverage(recording, [](const RecordedFrame& frame) {
                  return frame.map_from_camera.has_value();
                })});
  table.AddRow({"Range", DescribeRange(recording)});
  table.AddRow({"Calibration", DescribeCalibration(recording.SentCalibration())});
  table.AddRow({"Labels", DescribeLabels(recording)});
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
    if (frame.map_from_camera) *view.mutable_map_from_camera() = ToWire(*frame.map_from_camera);
    fmt::print("{}\n", ToJson(view, Defaults::kOmit));
  }
}

}  // namespace

absl::Status RunInspect(const Context& context, const RecordingArguments& arguments) {
  ASSIGN_OR_RETURN(const std::vector<Recording> recordings, OpenAll(arguments, Labelling::kAssign));
  for (const Recording& recording : recordings) {
    if (context.json) {
      PrintMessages(recording);
      continue;
    }
    if (&recording != &recordings.front()) fmt::print("\n");
    PrintOverview(recording);
  }
  return absl::OkStatus();
}

}  // namespace wayfix::client
