#include "server/pose/point_matcher.h"

#include <algorithm>
#include <numeric>

namespace wayfix {
namespace {

// Between descriptors. Unrelated ones are seldom this close.
constexpr float kMaxDistance = 0.45F;

constexpr int kCellPx = 16;
constexpr float kSearchRadiusPx = 12;

MapPoint InMap(const ViewPoint& point, const Rigid3& map_from_view) {
  const cv::Vec3d ray = map_from_view.rotation * cv::Vec3d(point.position);
  return {.position = map_from_view.translation + ray,
          .axis = map_from_view.rotation * cv::Vec3d(point.axis),
          .ray = ray};
}

}  // namespace

PointMatcher::PointMatcher(const Features& features, const Pinhole& pinhole)
    : features_(features),
      pinhole_(pinhole),
      descriptors_(Shorten(features.descriptors)),
      matcher_(descriptors_),
      cells_(pinhole.size / kCellPx + cv::Size(1, 1)),
      cell_starts_(cells_.area() + 1),
      by_cell_(features.size()) {
  for (const Keypoint& keypoint : features.keypoints) ++cell_starts_[CellOf(keypoint.position)];
  std::partial_sum(cell_starts_.begin(), cell_starts_.end(), cell_starts_.begin());
  for (int i = 0; i < std::ssize(features); ++i) {
    by_cell_[--cell_starts_[CellOf(features.keypoints[i].position)]] = i;
  }
}

int PointMatcher::CellOf(cv::Point2f pixel) const {
  return std::clamp(cvFloor(pixel.y / kCellPx), 0, cells_.height - 1) * cells_.width +
         std::clamp(cvFloor(pixel.x / kCellPx), 0, cells_.width - 1);
}

std::vector<Correspondence> PointMatcher::MatchByLooks(const PointSet& view,
                                                       const Rigid3& map_from_view,
                                                       float max_ratio) const {
  std::vector<FeatureMatch> found = matcher_.Match(view.descriptors, max_ratio);
  std::ranges::sort(found, {}, &FeatureMatch::ratio);
  std::vector<bool> taken(features_.size());
  std::vector<Correspondence> matches;
  for (const FeatureMatch& match : found) {
    if (match.distance > kMaxDistance || taken[match.frame]) continue;
    taken[match.frame] = true;
    matches.push_back({features_.keypoints[match.frame],
                       InMap(view.points[match.stored], map_from_view), match.ratio});
  }
  return matches;
}

int PointMatcher::FindNear(cv::Point2f pixel, const ExpectedShape& shape,
                           const ShortDescriptor& descriptor) const {
  const cv::Point2f reach(kSearchRadiusPx, kSearchRadiusPx);
  const int first = CellOf(pixel - reach);
  const int last = CellOf(pixel + reach);
  const int columns = last % cells_.width - first % cells_.width + 1;
  int nearest = -1;
  float nearest_distance = kMaxDistance;
  for (int cell = first; cell <= last; cell += cells_.width) {
    for (int k = cell_starts_[cell]; k < cell_starts_[cell + columns]; ++k) {
      const int index = by_cell_[k];
      const Keypoint& keypoint = features_.keypoints[index];
      const cv::Point2f offset = keypoint.position - pixel;
      if (offset.dot(offset) > kSearchRadiusPx * kSearchRadiusPx || !shape.Resembles(keypoint)) {
        continue;
      }
      const float distance = DescriptorDistance(descriptor, descriptors_[index]);
      if (distance < nearest_distance) {
        nearest = index;
        nearest_distance = distance;
      }
    }
  }
  return nearest;
}

void PointMatcher::MatchByPose(const PointSet& view, const Rigid3& map_from_view,
                               const Rigid3& camera_from_map,
                               std::vector<Correspondence>& matches) const {
  const Rigid3 camera_from_view = camera_from_map * map_from_view;
  const cv::Rect2d image({}, cv::Size2d(pinhole_.size));
  for (std::size_t i = 0; i < view.points.size(); ++i) {
    const ViewPoint& point = view.points[i];
    const cv::Vec3d position = camera_from_view * cv::Vec3d(point.position);
    if (position[2] < kMinDepthM) continue;
    const cv::Point2d pixel = pinhole_.Project(position);
    if (!image.contains(pixel)) continue;
    const ExpectedShape shape(pinhole_, position,
                              camera_from_view.rotation * cv::Vec3d(point.axis));
    if (const int index = FindNear(pixel, shape, view.descriptors[i]); index >= 0) {
      matches.push_back({features_.keypoints[index], InMap(point, map_from_view)});
    }
  }
}

}  // namespace wayfix
