#include "server/pose/shading.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/geometry/correspondence.h"

namespace wayfix {

ShadeComparison::ShadeComparison(cv::Mat1f image, const Pinhole& pinhole)
    : image_(std::move(image)), pinhole_(pinhole.Resized(image_.size())) {}

void ShadeComparison::Add(std::span<const Shade> shades, const Rigid3& camera_from_view) {
  const cv::Rect2d inside(-0.49, -0.49, image_.cols - 0.02, image_.rows - 0.02);
  int count = 0;
  cv::Vec2d sum;
  cv::Matx22d products;
  for (const Shade& shade : shades) {
    const cv::Vec3d position = camera_from_view * cv::Vec3d(shade.position);
    if (position[2] < kMinDepthM) continue;
    const cv::Point2d pixel = pinhole_.Project(position);
    if (!inside.contains(pixel)) continue;
    const cv::Vec2d pair(shade.value, image_(cv::Point(pixel)));
    ++count;
    sum += pair;
    products += pair * pair.t();
  }
  if (count > 0) scatter_ += products - sum * sum.t() * (1.0 / count);
}

double ShadeComparison::Correlation() const {
  const double spread = scatter_(0, 0) * scatter_(1, 1);
  return spread > 0 ? scatter_(0, 1) / std::sqrt(spread) : 0;
}

}  // namespace wayfix
