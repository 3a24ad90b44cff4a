// The layouts of four public data sets, which many robots' logging tools also write.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <utility>

#include "client/recording/calibration_file.h"
#include "client/recording/folder.h"
#include "client/recording/layouts.h"
#include "client/recording/text_file.h"
#include "client/recording/trajectory.h"

namespace wayfix::client {
namespace {

namespace fs = std::filesystem;

// An optical frame (x right, y down, z forward) in a level one (x forward, y left, z up).
const Rigid3 kLevelFromOptical{.rotation = {0, 0, 1, -1, 0, 0, 0, -1, 0}};

// Reads lines of "time file", and returns frames by time. Files are found in `folder`.
absl::StatusOr<std::vector<RecordedFrame>> ReadIndex(const fs::path& index, const fs::path& folder,
                                                     decltype(&ParseSeconds) parse_time) {
  return ParseFile(index, [&](std::string_view text) -> absl::StatusOr<std::vector<RecordedFrame>> {
    std::vector<RecordedFrame> frames;
    for (const Row& row : SplitFields(text)) {
      const absl::StatusOr<Timestamp> time = parse_time(row.cells.front());
      RETURN_IF_ERROR(WithContext(time.status(), fmt::format("line {}", row.number)));
      if (row.cells.size() != 2) {
        return InvalidArgument("line {} must be a time and a file name", row.number);
      }
      const fs::path image = folder / row.cells[1];
      frames.push_back({.name = image.filename(), .image = image, .capture_time = *time});
    }
    std::ranges::sort(frames, {}, &RecordedFrame::capture_time);
    return frames;
  });
}

// Gives each frame the range image nearest in time, if one is within `tolerance`.
void MatchRangeByTime(const std::vector<RecordedFrame>& ranges, RangeKind kind, Timestamp tolerance,
                      Recording& recording) {
  recording.range_kind = kind;
  for (RecordedFrame& frame : recording.frames) {
    const Timestamp time = *frame.capture_time;
    Timestamp least_gap = tolerance;
    for (auto range = std::ranges::lower_bound(ranges, std::optional(time - tolerance), {},
                                               &RecordedFrame::capture_time);
         range != ranges.end() && *range->capture_time - time <= least_gap; ++range) {
      least_gap = std::chrono::abs(*range->capture_time - time);
      frame.range = range->image;
    }
  }
}

void InterpolatePoses(const Trajectory& map_from_sensor, const Rigid3& sensor_from_camera,
                      Recording& recording) {
  for (RecordedFrame& frame : recording.frames) {
    if (const std::optional<Rigid3> pose = map_from_sensor.At(*frame.capture_time)) {
      frame.map_from_camera = *pose * sensor_from_camera;
    }
  }
}

// TUM publishes its three Kinects' intrinsics apart from the files, whose header names the camera.
absl::StatusOr<std::optional<Rig>> FindTumCamera(std::string_view index) {
  const std::array<std::pair<std::string_view, Pinhole>, 3> cameras = {
      {{"rgbd_dataset_freiburg1", {{640, 480}, 517.3, 516.5, 318.6, 255.3}},
       {"rgbd_dataset_freiburg2", {{640, 480}, 520.9, 521.0, 325.1, 249.7}},
       {"rgbd_dataset_freiburg3", {{640, 480}, 535.4, 539.2, 320.1, 247.6}}}};
  for (const auto& [name, pinhole] : cameras) {
    if (index.find(name) != std::string_view::npos) return Rig::Mono({.pinhole = pinhole});
  }
  return std::nullopt;
}

absl::Status AttachEurocPoses(const fs::path& mav0, Recording& recording) {
  const fs::path truth = mav0 / "state_groundtruth_estimate0";
  if (!fs::exists(truth / "data.csv")) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto poses, ParseFile(truth / "data.csv", ParseEurocPoses));
  ASSIGN_OR_RETURN(const Rigid3 body_from_camera, ReadBodyFromSensor(mav0 / "cam0/sensor.yaml"));
  Rigid3 body_from_tracked;
  if (fs::exists(truth / "sensor.yaml")) {
    ASSIGN_OR_RETURN(body_from_tracked, ReadBodyFromSensor(truth / "sensor.yaml"));
  }
  InterpolatePoses(Trajectory(poses), body_from_tracked.Inverse() * body_from_camera, recording);
  return absl::OkStatus();
}

// The download keeps sequences/00's poses in poses/00.txt.
fs::path FindKittiPoses(const fs::path& folder) {
  const fs::path whole = Normalized(folder);
  for (const fs::path& path : {folder / "poses.txt", whole.parent_path().parent_path() / "poses" /
                                                         (whole.filename().string() + ".txt")}) {
    if (fs::exists(path)) return path;
  }
  return {};
}

}  // namespace

absl::StatusOr<Recording> ReadTum(const fs::path& folder) {
  Recording recording{.layout = "TUM RGB-D"};
  ASSIGN_OR_RETURN(recording.frames, ReadIndex(folder / "rgb.txt", folder, ParseSeconds));
  if (fs::exists(folder / "depth.txt")) {
    ASSIGN_OR_RETURN(const auto depths, ReadIndex(folder / "depth.txt", folder, ParseSeconds));
    MatchRangeByTime(depths, RangeKind::kDepth, std::chrono::milliseconds(20), recording);
    recording.range_unit = 1.0 / 5000;
  }
  if (fs::exists(folder / "groundtruth.txt")) {
    ASSIGN_OR_RETURN(const auto poses, ParseFile(folder / "groundtruth.txt", ParsePoses));
    InterpolatePoses(Trajectory(poses), {}, recording);
  }
  ASSIGN_OR_RETURN(recording.rig, ParseFile(folder / "rgb.txt", FindTumCamera));
  RETURN_IF_ERROR(AttachCalibration(folder, recording));
  return recording;
}

absl::StatusOr<Recording> ReadEuroc(const fs::path& mav0) {
  const auto read_index = [&](const char* camera) {
    return ReadIndex(mav0 / camera / "data.csv", mav0 / camera / "data", ParseNanoseconds);
  };
  Recording recording{.layout = "EuRoC"};
  ASSIGN_OR_RETURN(recording.frames, read_index("cam0"));
  const bool stereo = fs::exists(mav0 / "cam1/data.csv");
  if (stereo) {
    ASSIGN_OR_RETURN(const auto rights, read_index("cam1"));
    MatchRangeByTime(rights, RangeKind::kRightImage, std::chrono::milliseconds(1), recording);
  }
  ASSIGN_OR_RETURN(recording.rig, ReadYamlCalibration(mav0 / "cam0/sensor.yaml",
                                                      stereo ? mav0 / "cam1/sensor.yaml" : ""));
  RETURN_IF_ERROR(AttachEurocPoses(mav0, recording));
  return recording;
}

absl::StatusOr<Recording> ReadKitti(const fs::path& folder) {
  const auto images = [&](int camera) { return folder / fmt::format("image_{}", camera); };
  const int left = fs::exists(images(2)) ? 2 : 0;  // Colour, if it was downloaded.
  if (!fs::exists(images(left))) {
    return InvalidArgument("{} is a KITTI sequence without image_0/ or image_2/", folder.string());
  }
  Recording recording{.layout = "KITTI", .frames = ListFrames(images(left))};
  if (fs::exists(images(left + 1))) {
    RETURN_IF_ERROR(AttachRange(images(left + 1), RangeKind::kRightImage, recording));
  }
  ASSIGN_OR_RETURN(const cv::Size size, FindImageSize(recording));
  ASSIGN_OR_RETURN(const auto calibration, ReadKittiCalibration(folder / "calib.txt", left, size));
  recording.rig = calibration.rig;
  RETURN_IF_ERROR(AttachPoses(folder / "times.txt", recording));
  if (const fs::path poses = FindKittiPoses(folder); !poses.empty()) {
    RETURN_IF_ERROR(AttachPoses(poses, recording));
  }
  // KITTI's world is its first camera's optical frame, and a map's z is up.
  for (RecordedFrame& frame : recording.frames) {
    std::optional<Rigid3>& pose = frame.map_from_camera;
    if (pose) pose = kLevelFromOptical * *pose * calibration.reference_from_left;
  }
  return recording;
}

absl::StatusOr<Recording> ReadCold(const fs::path& folder) {
  Recording recording{.layout = "COLD", .frames = ListFrames(folder / "std_cam")};
  for (RecordedFrame& frame : recording.frames) {
    // The name holds the time and the robot's pose. The camera looks straight ahead.
    std::array<char, 32> seconds{};
    double x = 0;
    double y = 0;
    double yaw = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the count is checked.
    if (std::sscanf(frame.image.stem().c_str(), "t%31[^_]_x%lf_y%lf_a%lf", seconds.data(), &x, &y,
                    &yaw) == 4 &&
        std::isfinite(x + y + yaw)) {
      ASSIGN_OR_RETURN(frame.capture_time, ParseSeconds(seconds.data()));
      frame.map_from_camera = Rigid3::FromPlanar(x, y, yaw) * kLevelFromOptical;
    }
  }
  for (const char* table : {"localization/places.lst", "places.lst"}) {
    if (fs::exists(folder / table)) recording.label_table = folder / table;
  }
  RETURN_IF_ERROR(AttachCalibration(folder, recording));
  return recording;
}

}  // namespace wayfix::client
