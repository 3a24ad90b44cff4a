// The common types to and from the API. FromWire checks what a stranger sent.
#pragma once

#include <absl/status/statusor.h>

#include "common/frame.h"
#include "common/image.h"
#include "wayfix/v1/frame.pb.h"

namespace wayfix {

v1::Vector3 ToWire(const cv::Vec3d& point);
v1::Pose ToWire(const Rigid3& pose);
v1::Calibration ToWire(const Calibration& calibration);
v1::Image ToWire(ImageData image);
v1::Range ToWire(RangeData range);
google::protobuf::Timestamp ToWire(Timestamp time);

absl::StatusOr<Rigid3> FromWire(const v1::Pose& pose);
absl::StatusOr<UncertainPose> FromWire(const v1::GaussianPose& gaussian);
absl::StatusOr<Calibration> FromWire(const v1::Calibration& calibration);
absl::StatusOr<Camera> FromWire(const v1::Camera& camera);
absl::StatusOr<Timestamp> FromWire(const google::protobuf::Timestamp& time);

// Moves the image and range out of `frame`, so that their bytes are not copied.
absl::StatusOr<FrameData> TakeFrameData(v1::Frame& frame);

}  // namespace wayfix
