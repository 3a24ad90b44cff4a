#include "client/sim/camera_mount.h"

#include <cmath>
#include <numbers>

#include "common/status.h"

namespace wayfix::client::sim {
namespace {

constexpr int kMaxSidePx = 4096;

double Radians(double degrees) { return degrees * std::numbers::pi / 180; }

}  // namespace

absl::Status CameraMount::Validate() const {
  if (size.width < 16 || size.height < 16 || size.width > kMaxSidePx || size.height > kMaxSidePx) {
    return InvalidArgument("the image is {} x {}; each side must be from 16 to {}", size.width,
                           size.height, kMaxSidePx);
  }
  if (!(horizontal_fov_deg >= 10 && horizontal_fov_deg <= 150)) {
    return InvalidArgument("the field of view is {} degrees; must be from 10 to 150",
                           horizontal_fov_deg);
  }
  if (!(height_m >= 0.05 && height_m <= 2)) {
    return InvalidArgument("the camera's height is {} m; must be from 0.05 to 2", height_m);
  }
  if (!std::isfinite(yaw_deg + roll_deg + right_m)) {
    return InvalidArgument("the camera's yaw, roll and offset must be finite");
  }
  return absl::OkStatus();
}

Pinhole CameraMount::Intrinsics() const {
  const double focal = size.width / 2.0 / std::tan(Radians(horizontal_fov_deg) / 2);
  return {size, focal, focal, (size.width - 1) / 2.0, (size.height - 1) / 2.0};
}

Rigid3 CameraMount::BaseFromCamera() const {
  const Rigid3 body_from_optical{.rotation = {0, 0, 1, -1, 0, 0, 0, -1, 0},
                                 .translation = {0, 0, height_m}};
  return Rigid3::FromPlanar(0, 0, Radians(yaw_deg)) * body_from_optical *
         Rigid3::FromPlanar(0, 0, Radians(roll_deg)) * Rigid3::FromPlanar(right_m, 0, 0);
}

Rigid3 CameraMount::MapFromCamera(const Waypoint& robot) const {
  return robot.MapFromBase() * BaseFromCamera();
}

CameraMount CameraMount::RightCamera(double baseline_m) const {
  CameraMount right = *this;
  right.right_m += baseline_m;
  return right;
}

}  // namespace wayfix::client::sim
