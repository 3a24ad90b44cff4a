#include "common/wire/convert.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <utility>

#include "common/bounds.h"
#include "common/status.h"

namespace wayfix {
namespace {

int ClampToInt(std::uint32_t value) { return std::min<std::uint32_t>(value, INT_MAX); }

ImageData TakeImage(v1::Image& image) {
  return {.encoding = image.encoding(),
          .bytes = std::move(*image.mutable_data()),
          .width = ClampToInt(image.width()),
          .height = ClampToInt(image.height()),
          .stride = ClampToInt(image.stride()),
          .big_endian = image.big_endian()};
}

absl::StatusOr<RangeKind> FromWire(v1::Range::Kind kind) {
  switch (kind) {
    case v1::Range::KIND_DEPTH:
      return RangeKind::kDepth;
    case v1::Range::KIND_DISPARITY:
      return RangeKind::kDisparity;
    case v1::Range::KIND_RIGHT_IMAGE:
      return RangeKind::kRightImage;
    default:
      return InvalidArgument("the range has no kind; must be depth, disparity or a right image");
  }
}

}  // namespace

v1::Vector3 ToWire(const cv::Vec3d& point) {
  v1::Vector3 wire;
  wire.set_x(point[0]);
  wire.set_y(point[1]);
  wire.set_z(point[2]);
  return wire;
}

v1::Pose ToWire(const Rigid3& pose) {
  v1::Pose wire;
  *wire.mutable_position() = ToWire(pose.translation);
  const cv::Vec4d xyzw = pose.Quaternion();
  v1::Quaternion& orientation = *wire.mutable_orientation();
  orientation.set_x(xyzw[0]);
  orientation.set_y(xyzw[1]);
  orientation.set_z(xyzw[2]);
  orientation.set_w(xyzw[3]);
  return wire;
}

v1::Calibration ToWire(const Calibration& calibration) {
  v1::Calibration wire;
  wire.set_width(calibration.pinhole.size.width);
  wire.set_height(calibration.pinhole.size.height);
  wire.set_fx(calibration.pinhole.fx);
  wire.set_fy(calibration.pinhole.fy);
  wire.set_cx(calibration.pinhole.cx);
  wire.set_cy(calibration.pinhole.cy);
  wire.set_lens(calibration.lens == Lens::kEquidistant ? v1::Calibration::LENS_EQUIDISTANT
                                                       : v1::Calibration::LENS_RADIAL_TANGENTIAL);
  wire.mutable_distortion()->Assign(calibration.distortion.begin(), calibration.distortion.end());
  wire.set_baseline_m(calibration.baseline_m);
  return wire;
}

v1::Image ToWire(ImageData image) {
  v1::Image wire;
  wire.set_encoding(std::move(image.encoding));
  wire.set_data(std::move(image.bytes));
  wire.set_width(image.width);
  wire.set_height(image.height);
  wire.set_stride(image.stride);
  wire.set_big_endian(image.big_endian);
  return wire;
}

v1::Range ToWire(RangeData range) {
  v1::Range wire;
  wire.set_kind(range.kind == RangeKind::kDepth       ? v1::Range::KIND_DEPTH
                : range.kind == RangeKind::kDisparity ? v1::Range::KIND_DISPARITY
                                                      : v1::Range::KIND_RIGHT_IMAGE);
  *wire.mutable_image() = ToWire(std::move(range.image));
  wire.set_unit(range.unit);
  return wire;
}

google::protobuf::Timestamp ToWire(Timestamp time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  google::protobuf::Timestamp wire;
  wire.set_seconds(seconds.count());
  wire.set_nanos(static_cast<int>((time - seconds).count()));
  return wire;
}

absl::StatusOr<Rigid3> FromWire(const v1::Pose& pose) {
  const cv::Vec3d position(pose.position().x(), pose.position().y(), pose.position().z());
  if (!(cv::norm(position) <= kFarthestPositionM)) {
    return InvalidArgument(
        "the position is ({}, {}, {}); must be finite, in metres, and within {:g} of the origin",
        position[0], position[1], position[2], kFarthestPositionM);
  }
  if (!pose.has_orientation()) return Rigid3{.translation = position};
  const v1::Quaternion& q = pose.orientation();
  const cv::Vec4d xyzw(q.x(), q.y(), q.z(), q.w());
  if (!(std::abs(cv::norm(xyzw) - 1) <= 0.1)) {
    return InvalidArgument("the orientation is ({}, {}, {}, {}); must be a unit quaternion", q.x(),
                           q.y(), q.z(), q.w());
  }
  return Rigid3::FromQuaternion(xyzw, position);
}

absl::StatusOr<UncertainPose> FromWire(const v1::GaussianPose& gaussian) {
  UncertainPose uncertain;
  ASSIGN_OR_RETURN(uncertain.pose, FromWire(gaussian.pose()));
  const int count = gaussian.covariance_size();
  if (count != 0 && count != cv::Matx66d::channels) {
    return InvalidArgument("the covariance has {} numbers; must have 36 or none", count);
  }
  std::ranges::copy(gaussian.covariance(), uncertain.covariance.val);
  return uncertain;
}

absl::StatusOr<Calibration> FromWire(const v1::Calibration& calibration) {
  if (!v1::Calibration::Lens_IsValid(calibration.lens())) {
    return InvalidArgument("the lens model {} is unknown", static_cast<int>(calibration.lens()));
  }
  Calibration value{
      .pinhole = {{ClampToInt(calibration.width()), ClampToInt(calibration.height())},
                  calibration.fx(),
                  calibration.fy(),
                  calibration.cx(),
                  calibration.cy()},
      .lens = calibration.lens() == v1::Calibration::LENS_EQUIDISTANT ? Lens::kEquidistant
                                                                      : Lens::kRadialTangential,
      .distortion = {calibration.distortion().begin(), calibration.distortion().end()},
      .baseline_m = calibration.baseline_m()};
  RETURN_IF_ERROR(value.Validate());
  return value;
}

absl::StatusOr<Camera> FromWire(const v1::Camera& camera) {
  Camera value;
  if (camera.has_calibration()) {
    ASSIGN_OR_RETURN(value.calibration, FromWire(camera.calibration()));
  }
  if (camera.has_base_from_camera()) {
    ASSIGN_OR_RETURN(value.base_from_camera, FromWire(camera.base_from_camera()));
    // Longer than any ship or crane.
    constexpr double kLongestMountM = 1000;
    if (const double length_m = cv::norm(value.base_from_camera->translation);
        length_m > kLongestMountM) {
      return InvalidArgument(
          "base_from_camera puts the camera {:g} m from the base; must be at most {} m", length_m,
          kLongestMountM);
    }
  }
  return value;
}

absl::StatusOr<Timestamp> FromWire(const google::protobuf::Timestamp& time) {
  // The difference of two such times fits in 64 bits of nanoseconds.
  constexpr std::int64_t kMaxSeconds = 4'600'000'000;
  if (time.seconds() > kMaxSeconds || time.seconds() < -kMaxSeconds || time.nanos() < 0 ||
      time.nanos() >= 1'000'000'000) {
    return InvalidArgument("the time is {} s and {} ns; must be within 145 years of 1970",
                           time.seconds(), time.nanos());
  }
  return std::chrono::seconds(time.seconds()) + Timestamp(time.nanos());
}

absl::StatusOr<FrameData> TakeFrameData(v1::Frame& frame) {
  FrameData data{.image = TakeImage(*frame.mutable_image())};
  if (frame.has_range()) {
    ASSIGN_OR_RETURN(const RangeKind kind, FromWire(frame.range().kind()));
    data.range = {kind, TakeImage(*frame.mutable_range()->mutable_image()), frame.range().unit()};
  }
  return data;
}

}  // namespace wayfix
