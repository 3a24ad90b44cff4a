#include "client/sim/recording_writer.h"

#include <string>
#include <system_error>

#include "client/sim/odometry.h"
#include "client/sim/renderer.h"
#include "common/files.h"
#include "common/image_codec.h"
#include "common/millimetres.h"
#include "common/status.h"

namespace wayfix::client::sim {
namespace {

namespace fs = std::filesystem;

// ROS's camera_info. The right camera of a pair carries the baseline in its projection.
std::string CameraInfoText(const Pinhole& pinhole, double baseline_m) {
  return fmt::format(
      "image_width: {0}\nimage_height: {1}\ncamera_name: simulated\n"
      "camera_matrix: {{rows: 3, cols: 3, data: [{2}, 0, {4}, 0, {3}, {5}, 0, 0, 1]}}\n"
      "distortion_model: plumb_bob\n"
      "distortion_coefficients: {{rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}}\n"
      "rectification_matrix: {{rows: 3, cols: 3, data: [1, 0, 0, 0, 1, 0, 0, 0, 1]}}\n"
      "projection_matrix: {{rows: 3, cols: 4, data: [{2}, 0, {4}, {6}, 0, {3}, {5}, 0, 0, 0, 1, "
      "0]}}\n",
      pinhole.size.width, pinhole.size.height, pinhole.fx, pinhole.fy, pinhole.cx, pinhole.cy,
      0 - pinhole.fx * baseline_m);
}

std::string TumLine(double time_s, const Rigid3& pose) {
  const cv::Vec3d& position = pose.translation;
  const cv::Vec4d rotation = pose.Quaternion();
  return fmt::format("{:.6f} {:.6f} {:.6f} {:.6f} {:.8f} {:.8f} {:.8f} {:.8f}\n", time_s,
                     position[0], position[1], position[2], rotation[0], rotation[1], rotation[2],
                     rotation[3]);
}

absl::Status CreateFolders(const RecordingOptions& options, const fs::path& folder) {
  RETURN_IF_ERROR(CreateEmptyFolder(folder));
  if (options.range != RangeOutput::kNone) {
    const bool depth = options.range == RangeOutput::kDepth;
    RETURN_IF_ERROR(CreateEmptyFolder(folder / (depth ? "depth" : "right")));
  }
  if (options.moving_masks) RETURN_IF_ERROR(CreateEmptyFolder(folder / "moving"));
  return CreateEmptyFolder(folder / "rgb");
}

absl::Status WriteFrame(Renderer& renderer, const Waypoint& robot, const Conditions& conditions,
                        const RecordingOptions& options, const fs::path& folder,
                        const std::string& stem) {
  const Picture picture = renderer.Render(robot, options.camera, conditions);
  if (options.range == RangeOutput::kDepth) {
    RETURN_IF_ERROR(
        WriteFile(folder / "depth" / (stem + ".png"), EncodePng(ToMillimetres(picture.depth_m))));
  } else if (options.range == RangeOutput::kRightImage) {
    const Picture right =
        renderer.Render(robot, options.camera.RightCamera(options.baseline_m), conditions);
    RETURN_IF_ERROR(WriteFile(folder / "right" / (stem + ".jpg"), EncodeJpeg(right.color)));
  }
  if (options.moving_masks) {
    RETURN_IF_ERROR(WriteFile(folder / "moving" / (stem + ".png"), EncodePng(picture.moving)));
  }
  return WriteFile(folder / "rgb" / (stem + ".jpg"), EncodeJpeg(picture.color));
}

}  // namespace

absl::Status RecordingOptions::Validate() const {
  if (!(baseline_m > 0 && baseline_m <= 0.5)) {
    return InvalidArgument("the baseline is {} m; must be above 0 and at most 0.5", baseline_m);
  }
  return camera.Validate();
}

absl::Status WriteRecording(const std::vector<Leg>& legs, const RecordingOptions& options,
                            const fs::path& folder, const std::function<void()>& on_frame) {
  RETURN_IF_ERROR(options.Validate());
  RETURN_IF_ERROR(CreateFolders(options, folder));
  WheelOdometry wheels(legs.front().conditions.seed);
  std::string poses;
  std::string odometry;
  std::string labels = "frame,place\n";
  size_t index = 0;
  for (const Leg& leg : legs) {
    Renderer renderer(*leg.floor);
    for (const Waypoint& robot : leg.route) {
      const std::string stem = fmt::format("{:06}{}", index++, leg.name_suffix);
      RETURN_IF_ERROR(WriteFrame(renderer, robot, leg.conditions, options, folder, stem));
      poses += TumLine(robot.time_s, options.camera.MapFromCamera(robot));
      odometry += TumLine(robot.time_s,
                          wheels.MoveTo(robot.MapFromBase()) * options.camera.BaseFromCamera());
      labels += fmt::format("{}.jpg,{}\n", stem, leg.floor->places()[robot.place].name);
      on_frame();
    }
  }
  const Pinhole pinhole = options.camera.Intrinsics();
  RETURN_IF_ERROR(WriteFile(folder / "camera.yaml", CameraInfoText(pinhole, 0)));
  if (options.range == RangeOutput::kRightImage) {
    RETURN_IF_ERROR(WriteFile(folder / "right.yaml", CameraInfoText(pinhole, options.baseline_m)));
  }
  RETURN_IF_ERROR(WriteFile(folder / "poses.txt", poses));
  RETURN_IF_ERROR(WriteFile(folder / "odometry.txt", odometry));
  return WriteFile(folder / "labels.csv", labels);
}

absl::Status WriteRecording(const Building& building, const std::vector<Waypoint>& route,
                            const Conditions& conditions, const RecordingOptions& options,
                            const fs::path& folder, const std::function<void()>& on_frame) {
  return WriteRecording({{&building, route, conditions}}, options, folder, on_frame);
}

absl::Status CreateEmptyFolder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  const bool empty = !error && fs::is_empty(folder, error);
  if (error) return FailedPrecondition("cannot create {}: {}", folder.string(), error.message());
  if (!empty) return AlreadyExists("{} is not empty; name a new folder", folder.string());
  return absl::OkStatus();
}

}  // namespace wayfix::client::sim
