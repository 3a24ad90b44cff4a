#pragma once

#include <filesystem>
#include <optional>

#include <absl/status/statusor.h>

#include "client/recording/rig.h"

namespace wayfix::client {

// Reads ROS's camera_info, a Kalibr or OpenVINS camera chain, or EuRoC's sensor.yaml. ROS and EuRoC
// keep a pair's second camera in a file of its own, `right`, which may be empty.
absl::StatusOr<Rig> ReadYamlCalibration(const std::filesystem::path& path,
                                        const std::filesystem::path& right = {});

// T_BS of an EuRoC sensor.yaml.
absl::StatusOr<Rigid3> ReadBodyFromSensor(const std::filesystem::path& path);

struct KittiCalibration {
  Rig rig;
  Rigid3 reference_from_left;  // KITTI's poses are those of camera 0.
};

// Reads an odometry calib.txt for cameras `left` and `left + 1`. It does not give the image size.
absl::StatusOr<KittiCalibration> ReadKittiCalibration(const std::filesystem::path& path, int left,
                                                      cv::Size image_size);

}  // namespace wayfix::client
