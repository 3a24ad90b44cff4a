#include "server/landmark/affine.h"

#include <algorithm>
#include <cmath>

namespace wayfix {

float ScaleOf(const Affine& map) {
  return std::sqrt(std::max(0.0F, map(0, 0) * map(1, 1) - map(0, 1) * map(1, 0)));
}

float RotationOf(const Affine& map) {
  return std::atan2(map(1, 0) - map(0, 1), map(0, 0) + map(1, 1));
}

float StretchOf(const Affine& map) {
  // The singular values are the sum and the difference of these two lengths.
  const float turning = std::hypot(map(0, 0) + map(1, 1), map(1, 0) - map(0, 1));
  const float shearing = std::hypot(map(0, 0) - map(1, 1), map(1, 0) + map(0, 1));
  return (turning + shearing) / std::abs(turning - shearing);
}

float ViewpointChange(const Affine& image_from_landmark, const Appearance& appearance) {
  const Affine change = image_from_landmark * appearance.image_from_landmark.inv();
  return std::max({ScaleOf(change), 1 / ScaleOf(change), StretchOf(change)});
}

Affine SquareOnto(const cv::Rect2f& box) {
  const cv::Point2f center = (box.tl() + box.br()) / 2;
  return {box.width / 2, 0, center.x, 0, box.height / 2, center.y, 0, 0, 1};
}

cv::Rect2f BoxOf(const Affine& image_from_landmark) {
  const cv::Point2f half(std::hypot(image_from_landmark(0, 0), image_from_landmark(0, 1)),
                         std::hypot(image_from_landmark(1, 0), image_from_landmark(1, 1)));
  return {CenterOf(image_from_landmark) - half, CenterOf(image_from_landmark) + half};
}

cv::Rect2f VisibleBoxOf(const Affine& image_from_landmark, cv::Size image) {
  return BoxOf(image_from_landmark) & cv::Rect2f({}, cv::Size2f(image));
}

float VisibleShare(const Affine& image_from_landmark, cv::Size image) {
  const float visible = VisibleBoxOf(image_from_landmark, image).area();
  return visible > 0 ? visible / BoxOf(image_from_landmark).area() : 0;
}

}  // namespace wayfix
