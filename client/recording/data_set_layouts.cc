// The layouts of four public data sets, which many robots' logging tools also write.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <utility>

#include "client/recording/calibration_file.h"
#include "client/recording/folder.h"
#include "client/recording/layouts.h"
#include "client/recording/orientation.h"
#include "client/recording/pairing.h"
#include "client/recording/pose_columns.h"
#include "client/recording/text_file.h"
#include "client/recording/trajectory.h"

namespace wayfix::client {
namespace {

namespace fs = std::filesystem;

// An optical frame (x right, y down, z forward) in a level one (x forward, y left, z up).
const Rigid3 kLevelFromOptical{.rotation = {0, 0, 1, -1, 0, 0, 0, -1, 0}};

// Reads lines of "time file", and returns frames by time. Files are found in `folder`.
absl::StatusOr<std::vector<RecordedFrame>> ReadIndex(const fs::path& index, const fs::path& folder,
                                                     decltype(&ParseSeconds) parse_time,
                                                     Recording& recording) {
  recording.side_files.push_back(index);
  return ParseFile(index, [&](std::string_view text) -> absl::StatusOr<std::vector<RecordedFrame>> {
    std::vector<RecordedFrame> frames;
    for (const Row& row : SplitFields(text)) {
      if (frames.empty() && IsPoseTitle(row.cells.front())) continue;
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

// Each pose becomes `before` * pose * `after`.
void Compose(const Rigid3& before, PoseTable& table, const Rigid3& after) {
  for (StampedPose& line : table.lines) {
    if (line.pose) line.pose = before * *line.pose * after;
  }
}

// Empty if none exists.
fs::path FirstExisting(std::initializer_list<fs::path> paths) {
  const auto found =
      std::ranges::find_if(paths, [](const fs::path& path) { return fs::exists(path); });
  return found != paths.end() ? *found : fs::path();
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

// TUM-VI has no sensor.yaml, but a Kalibr chain beside mav0/.
std::vector<fs::path> FindEurocCalibration(const fs::path& folder, const fs::path& mav0) {
  if (!fs::exists(mav0 / "cam0/sensor.yaml")) {
    const fs::path chain =
        FirstExisting({folder / "dso/camchain.yaml", mav0 / "../dso/camchain.yaml"});
    return chain.empty() ? FindCalibration(folder) : std::vector{chain};
  }
  std::vector<fs::path> files = {mav0 / "cam0/sensor.yaml"};
  if (fs::exists(mav0 / "cam1/data.csv")) files.push_back(mav0 / "cam1/sensor.yaml");
  return files;
}

// The ground truth is the body's, and `calibration` says where the camera is on it.
absl::Status AttachEurocPoses(const fs::path& mav0, const fs::path& calibration,
                              const RecordingOptions& options, Recording& recording) {
  const fs::path truth =
      FirstExisting({mav0 / "state_groundtruth_estimate0/data.csv", mav0 / "mocap0/data.csv"});
  if (truth.empty()) return absl::OkStatus();
  const absl::StatusOr<Rigid3> body_from_camera =
      fs::exists(calibration) ? ReadBodyFromSensor(calibration) : NotFound("");
  if (absl::IsNotFound(body_from_camera.status())) {
    recording.side_files.push_back(truth);
    recording.notes.emplace_back(
        "the ground truth is not used, as no T_BS or T_cam_imu says where the camera is on the "
        "body");
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(body_from_camera.status());
  Rigid3 body_from_tracked;
  if (const fs::path sensor = truth.parent_path() / "sensor.yaml"; fs::exists(sensor)) {
    ASSIGN_OR_RETURN(body_from_tracked, ReadBodyFromSensor(sensor));
    recording.side_files.push_back(sensor);
  }
  ASSIGN_OR_RETURN(PoseTable table, ParseFile(truth, ParseEurocPoses));
  Compose({}, table, body_from_tracked.Inverse() * *body_from_camera);
  return PairSampledPoses(std::move(table), truth, options, recording);
}

absl::Status AttachKittiPoses(const fs::path& folder, const Rigid3& reference_from_left,
                              const RecordingOptions& options, Recording& recording) {
  // The download keeps sequences/00's poses in poses/00.txt.
  const fs::path whole = Normalized(folder);
  const fs::path path =
      FirstExisting({folder / "poses.txt", whole.parent_path().parent_path() / "poses" /
                                               (whole.filename().string() + ".txt")});
  if (path.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(PoseTable table, ParseFile(path, ParsePoseTable));
  // KITTI's world is its first camera's optical frame, and a map's z is up.
  Compose(kLevelFromOptical, table, reference_from_left);
  return PairPoses(std::move(table), path, &RecordedFrame::map_from_camera, options, recording);
}

}  // namespace

absl::StatusOr<Recording> ReadTum(const fs::path& folder, const RecordingOptions& options) {
  Recording recording{.layout = "TUM RGB-D"};
  ASSIGN_OR_RETURN(recording.frames,
                   ReadIndex(folder / "rgb.txt", folder, ParseSeconds, recording));
  if (fs::exists(folder / "depth.txt")) {
    ASSIGN_OR_RETURN(const auto depths,
                     ReadIndex(folder / "depth.txt", folder, ParseSeconds, recording));
    PairRangeByTime(depths, RangeKind::kDepth, recording);
    recording.range_unit = 1.0 / 5000;
  }
  if (const fs::path truth = folder / "groundtruth.txt"; fs::exists(truth)) {
    ASSIGN_OR_RETURN(PoseTable table, ParseFile(truth, ParsePoseTable));
    RETURN_IF_ERROR(PairSampledPoses(std::move(table), truth, options, recording));
  }
  RETURN_IF_ERROR(AttachOdometry(folder, options, recording));
  ASSIGN_OR_RETURN(recording.rig, ParseFile(folder / "rgb.txt", FindTumCamera));
  RETURN_IF_ERROR(AttachCalibration(FindCalibration(folder), options, recording));
  return recording;
}

absl::StatusOr<Recording> ReadEuroc(const fs::path& folder, const RecordingOptions& options) {
  const fs::path mav0 = fs::exists(folder / "mav0") ? folder / "mav0" : folder;
  Recording recording{.layout = fs::exists(mav0 / "../dso") ? "TUM-VI" : "EuRoC"};
  const auto read_index = [&](const char* camera) {
    return ReadIndex(mav0 / camera / "data.csv", mav0 / camera / "data", ParseNanoseconds,
                     recording);
  };
  ASSIGN_OR_RETURN(recording.frames, read_index("cam0"));
  if (fs::exists(mav0 / "cam1/data.csv")) {
    ASSIGN_OR_RETURN(const auto rights, read_index("cam1"));
    PairRangeByTime(rights, RangeKind::kRightImage, recording);
  }
  std::vector<fs::path> calibration = FindEurocCalibration(folder, mav0);
  RETURN_IF_ERROR(AttachCalibration(calibration, options, recording));
  if (calibration.empty()) calibration = options.calibration;
  RETURN_IF_ERROR(AttachEurocPoses(mav0, calibration.empty() ? fs::path() : calibration.front(),
                                   options, recording));
  RETURN_IF_ERROR(AttachOdometry(folder, options, recording));
  return recording;
}

absl::StatusOr<Recording> ReadKitti(const fs::path& folder, const RecordingOptions& options) {
  const auto images = [&](int camera) { return folder / fmt::format("image_{}", camera); };
  const int left = fs::exists(images(2)) ? 2 : 0;  // Colour, if it was downloaded.
  Recording recording{.layout = "KITTI",
                      .frames = ToFrames(ListImages(images(left))),
                      .side_files = {folder / "calib.txt"}};
  if (recording.frames.empty()) return recording;
  if (fs::exists(images(left + 1))) {
    RETURN_IF_ERROR(PairRange(ListImages(images(left + 1)), RangeKind::kRightImage, recording));
  }
  ASSIGN_OR_RETURN(const auto calibration,
                   ReadKittiCalibration(folder / "calib.txt", left, FindStoredSize(recording)));
  recording.rig = calibration.rig;
  RETURN_IF_ERROR(AttachCalibration({}, options, recording));
  RETURN_IF_ERROR(AttachTimes(folder / "times.txt", recording));
  RETURN_IF_ERROR(AttachKittiPoses(folder, calibration.reference_from_left, options, recording));
  RETURN_IF_ERROR(AttachOdometry(folder, options, recording));
  return recording;
}

absl::StatusOr<Recording> ReadCold(const fs::path& folder, const RecordingOptions& options) {
  Recording recording{.layout = "COLD", .frames = ToFrames(ListImages(folder / "std_cam"))};
  PoseTable table;
  for (const RecordedFrame& frame : recording.frames) {
    StampedPose& line = table.lines.emplace_back();
    // The name holds the time and the robot's pose. The camera looks straight ahead.
    std::array<char, 32> seconds{};
    double x = 0;
    double y = 0;
    double yaw = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the count is checked.
    if (std::sscanf(frame.image.stem().c_str(), "t%31[^_]_x%lf_y%lf_a%lf", seconds.data(), &x, &y,
                    &yaw) == 4 &&
        std::isfinite(x + y + yaw)) {
      ASSIGN_OR_RETURN(line.time, ParseSeconds(seconds.data()));
      line.pose = Rigid3::FromPlanar(x, y, yaw) * kLevelFromOptical;
    }
  }
  RETURN_IF_ERROR(PairPoses(std::move(table), folder / "std_cam", &RecordedFrame::map_from_camera,
                            options, recording));
  RETURN_IF_ERROR(AttachOdometry(folder, options, recording));
  recording.label_table =
      FirstExisting({folder / "places.lst", folder / "localization/places.lst"});
  RETURN_IF_ERROR(AttachCalibration(FindCalibration(folder), options, recording));
  return recording;
}

}  // namespace wayfix::client
