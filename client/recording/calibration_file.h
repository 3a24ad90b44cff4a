#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include <absl/status/statusor.h>

#include "client/recording/notes.h"
#include "client/recording/rig.h"

namespace wayfix::client {

// Reads ROS's camera_info, OpenCV's FileStorage, a Kalibr or OpenVINS camera chain, or EuRoC's
// sensor.yaml. A second of the `files` holds a pair's right camera, or OpenCV's extrinsics.
// `image_size` is that of the frames as they are stored, if one can be read.
absl::StatusOr<Rig> ReadCalibration(const std::vector<std::filesystem::path>& files,
                                    std::optional<cv::Size> image_size, Notes& notes);

// T_BS of an EuRoC sensor.yaml, or its like for a chain's first camera. NotFound if there is none.
absl::StatusOr<Rigid3> ReadBodyFromSensor(const std::filesystem::path& path);

struct KittiCalibration {
  Rig rig;
  Rigid3 reference_from_left;  // KITTI's poses are those of camera 0.
};

// Reads an odometry calib.txt for cameras `left` and `left + 1`. It does not give the image size.
absl::StatusOr<KittiCalibration> ReadKittiCalibration(const std::filesystem::path& path, int left,
                                                      std::optional<cv::Size> image_size);

}  // namespace wayfix::client
