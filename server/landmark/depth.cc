#include "server/landmark/depth.h"

#include <algorithm>
#include <array>
#include <utility>

namespace wayfix {

float DepthNear(const cv::Mat1f& depth_m, cv::Point pixel) {
  static constexpr std::array<std::pair<int, int>, 9> kOffsets = {
      {{0, 0}, {1, 0}, {0, 1}, {-1, 0}, {0, -1}, {2, 2}, {-2, 2}, {-2, -2}, {2, -2}}};
  const cv::Rect image({}, depth_m.size());
  for (const auto& [dx, dy] : kOffsets) {
    const cv::Point near(pixel.x + dx, pixel.y + dy);
    if (image.contains(near) && depth_m(near) > 0) return depth_m(near);
  }
  return 0;
}

bool HasPoints(const Frame& frame) {
  return frame.pinhole && frame.depth_is_metric && !frame.depth_m.empty();
}

cv::Vec3f PointAt(const Frame& frame, cv::Point2f pixel) {
  if (!HasPoints(frame)) return {};
  constexpr double kFarthestM = 1e4;
  const cv::Vec3d point = frame.pinhole->Lift(pixel, DepthNear(frame.depth_m, pixel));
  return cv::norm(point) <= kFarthestM ? point : cv::Vec3d();
}

std::optional<float> MedianDepth(const cv::Mat1f& depth_m, const cv::Rect2f& box) {
  constexpr int kSide = 8;
  std::vector<float> depths;
  for (int row = 0; row < kSide; ++row) {
    for (int column = 0; column < kSide; ++column) {
      const cv::Point2f pixel(box.x + box.width * (column + 0.5F) / kSide,
                              box.y + box.height * (row + 0.5F) / kSide);
      if (const float depth = DepthNear(depth_m, pixel); depth > 0) depths.push_back(depth);
    }
  }
  if (depths.size() < kSide * kSide / 2) return std::nullopt;
  return Median(std::move(depths));
}

float Median(std::vector<float> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace wayfix
