#include "tests/server/pose/room.h"

#include <opencv2/imgproc.hpp>

#include "tests/support/photographs.h"

namespace wayfix::testing {
namespace {

// Draws a rectangle, given by a corner and two sides, that hides nothing drawn before it.
void Draw(const cv::Mat1b& picture, const cv::Vec3d& corner, const cv::Vec3d& across,
          const cv::Vec3d& down, const Rigid3& camera_from_map, Frame& frame) {
  const cv::Vec3d u = camera_from_map.rotation * across / picture.cols;
  const cv::Vec3d v = camera_from_map.rotation * down / picture.rows;
  const cv::Vec3d o = camera_from_map * corner;
  const cv::Matx33d image_from_picture =
      kRoomPinhole.Matrix() * cv::Matx33d(u[0], v[0], o[0], u[1], v[1], o[1], u[2], v[2], o[2]);
  cv::Mat1b grey;
  cv::warpPerspective(picture, grey, image_from_picture, kRoomPinhole.size);
  const cv::Matx33d h = image_from_picture.inv();
  for (int y = 0; y < grey.rows; ++y) {
    for (int x = 0; x < grey.cols; ++x) {
      const double* m = h.val;
      const double depth_m = 1 / (m[6] * x + m[7] * y + m[8]);
      const double column = (m[0] * x + m[1] * y + m[2]) * depth_m;
      const double row = (m[3] * x + m[4] * y + m[5]) * depth_m;
      if (depth_m > 0 && column > 0 && row > 0 && column < picture.cols - 1 &&
          row < picture.rows - 1) {
        frame.grey(y, x) = grey(y, x);
        frame.depth_m(y, x) = depth_m;
      }
    }
  }
}

}  // namespace

Rigid3 LookingAt(const cv::Vec3d& eye, const cv::Vec3d& target) {
  const cv::Vec3d z = cv::normalize(target - eye);
  const cv::Vec3d x = cv::normalize(z.cross({0, 0, 1}));
  const cv::Vec3d y = z.cross(x);
  return {{x[0], y[0], z[0], x[1], y[1], z[1], x[2], y[2], z[2]}, eye};
}

Frame RenderRoom(const Rigid3& map_from_camera) {
  static const cv::Mat1b kFloor = PhotographFrame("graf1.png").grey;
  static const cv::Mat1b kWall = PhotographFrame("leuvenA.jpg").grey;
  Frame frame{.grey = cv::Mat1b(kRoomPinhole.size, 110),
              .depth_m = cv::Mat1f(kRoomPinhole.size, 0.0F),
              .pinhole = kRoomPinhole};
  Draw(kFloor, {-2, 2, 0}, {4, 0, 0}, {0, -4, 0}, map_from_camera.Inverse(), frame);
  Draw(kWall, {-2, 2, 3}, {4, 0, 0}, {0, 0, -3}, map_from_camera.Inverse(), frame);
  return frame;
}

}  // namespace wayfix::testing
