#include "client/sim/projection.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace wayfix::client::sim {
namespace {

// The pixels of `window` that the polygon with these homogeneous corners can
// cover, taking only its part in front of the camera.
cv::Rect Bounds(const std::array<cv::Vec3f, 4>& corners, const cv::Rect& window) {
  constexpr float kNearestM = 1e-4;
  constexpr float kFar = std::numeric_limits<float>::max();
  cv::Point2f low(kFar, kFar);
  cv::Point2f high(-kFar, -kFar);
  const auto include = [&](const cv::Vec3f& point, float depth) {
    const cv::Point2f pixel(point[0] / depth, point[1] / depth);
    low = {std::min(low.x, pixel.x), std::min(low.y, pixel.y)};
    high = {std::max(high.x, pixel.x), std::max(high.y, pixel.y)};
  };
  for (size_t i = 0; i < corners.size(); ++i) {
    const cv::Vec3f& from = corners[i];
    const cv::Vec3f& to = corners[(i + 1) % corners.size()];
    if (from[2] >= kNearestM) include(from, from[2]);
    if ((from[2] >= kNearestM) != (to[2] >= kNearestM)) {
      const float share = (kNearestM - from[2]) / (to[2] - from[2]);
      include(from + (to - from) * share, kNearestM);
    }
  }
  const cv::Rect2f limit(window);
  low = {std::max(low.x, limit.x), std::max(low.y, limit.y)};
  high = {std::min(high.x + 2, limit.br().x), std::min(high.y + 2, limit.br().y)};
  if (low.x >= high.x || low.y >= high.y) return {};
  return {cv::Point(cvFloor(low.x), cvFloor(low.y)), cv::Point(cvFloor(high.x), cvFloor(high.y))};
}

Ramp ToRamp(const cv::Vec3f& row) { return {row[0], row[1], row[2]}; }

}  // namespace

std::optional<Projection> Projection::Of(const Surface& surface, const Viewpoint& viewpoint,
                                         const cv::Rect& window) {
  const cv::Matx33f& project = viewpoint.pixels_from_map;
  const cv::Vec3f corner = project * (surface.corner - viewpoint.position);
  const cv::Vec3f across = project * surface.across;
  const cv::Vec3f down = project * surface.down;
  const float determinant = across.cross(down).dot(corner);
  if (determinant == 0 || (determinant < 0 && !surface.pattern.IsCutOut())) {
    return std::nullopt;
  }
  const cv::Rect bounds =
      Bounds({corner, corner + across, corner + across + down, corner + down}, window);
  if (bounds.empty()) return std::nullopt;
  // The rows of the inverse of the matrix [across, down, corner].
  return Projection{.u_over_depth = ToRamp(down.cross(corner) / determinant),
                    .v_over_depth = ToRamp(corner.cross(across) / determinant),
                    .inverse_depth = ToRamp(across.cross(down) / determinant),
                    .bounds = bounds};
}

cv::Range Projection::Span(int y) const {
  // Surfaces overlap by this share, so that rounding opens no crack.
  constexpr float kOverlap = 2e-5;
  auto first = static_cast<float>(bounds.x);
  auto last = static_cast<float>(bounds.br().x - 1);
  const auto keep_positive = [&](float slope, float offset) {
    if (slope > 0) first = std::max(first, -offset / slope);
    if (slope < 0) last = std::min(last, -offset / slope);
    if (slope == 0 && offset < 0) last = -1;
  };
  const float slope = inverse_depth.per_x;
  const float offset = inverse_depth.At(0, y);
  for (const Ramp& ramp : {u_over_depth, v_over_depth}) {
    const float start = ramp.At(0, y);
    keep_positive(ramp.per_x + kOverlap * slope, start + kOverlap * offset);
    keep_positive((1 + kOverlap) * slope - ramp.per_x, (1 + kOverlap) * offset - start);
  }
  if (first > last) return {0, 0};
  return {cvCeil(first), cvFloor(last) + 1};
}

}  // namespace wayfix::client::sim
