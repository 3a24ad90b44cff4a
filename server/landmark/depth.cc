#include "server/landmark/depth.h"

#include <algorithm>
#include <utility>

#include "common/median.h"
#include "server/geometry/depth_lookup.h"

namespace wayfix {
namespace {

cv::Vec3f LiftIfPlausible(const Pinhole& pinhole, cv::Point2f pixel, double depth_m) {
  constexpr double kFarthestM = 1e4;
  const cv::Vec3d point = pinhole.Lift(pixel, depth_m);
  return depth_m > 0 && cv::norm(point) <= kFarthestM ? point : cv::Vec3d();
}

}  // namespace

bool HasPoints(const Frame& frame) {
  return frame.pinhole && frame.depth_is_metric && !frame.depth_m.empty();
}

cv::Vec3f PointAt(const Frame& frame, cv::Point2f pixel) {
  if (!HasPoints(frame)) return {};
  return LiftIfPlausible(*frame.pinhole, pixel, DepthAt(frame.depth_m, pixel).value_or(0));
}

FramePoints::FramePoints(const Frame& frame, const std::optional<Rigid3>& map_from_camera,
                         std::span<const PointMatch> verified)
    : frame_(frame) {
  if (!map_from_camera || !frame.pinhole) return;
  camera_from_map_ = map_from_camera->Inverse();
  verified_ = verified;
}

cv::Vec3f FramePoints::At(cv::Point2f pixel) const {
  constexpr float kSameSpotPx = 2;
  if (const cv::Vec3f point = PointAt(frame_, pixel); IsKnown(point)) return point;
  for (const PointMatch& match : verified_) {
    const cv::Point2f offset = match.pixel - pixel;
    if (offset.dot(offset) <= kSameSpotPx * kSameSpotPx) {
      return LiftIfPlausible(*frame_.pinhole, pixel, (camera_from_map_ * match.point)[2]);
    }
  }
  return {};
}

std::optional<float> MedianDepth(const cv::Mat1f& depth_m, const cv::Rect2f& box) {
  constexpr int kSide = 8;
  std::vector<float> depths;
  for (int row = 0; row < kSide; ++row) {
    for (int column = 0; column < kSide; ++column) {
      const cv::Point2f pixel(box.x + box.width * (column + 0.5F) / kSide,
                              box.y + box.height * (row + 0.5F) / kSide);
      if (const auto depth = DepthAt(depth_m, pixel)) depths.push_back(*depth);
    }
  }
  if (depths.size() < kSide * kSide / 2) return std::nullopt;
  return Median(std::move(depths));
}

}  // namespace wayfix
