#include "server/pose/point_matcher.h"

#include <algorithm>
#include <cmath>

#include <absl/container/flat_hash_map.h>

#include "server/geometry/guided_match.h"

namespace wayfix {
namespace {

MapPoint InView(const ViewPoint& point) {
  return {point.position, point.axis, point.position * point.range_sigma_share};
}

MapPoint InMap(const ViewPoint& point, const Rigid3& map_from_view) {
  const MapPoint local = InView(point);
  return {map_from_view * local.position, map_from_view.rotation * local.axis,
          map_from_view.rotation * local.range_error};
}

}  // namespace

PointMatcher::PointMatcher(const FrameIndex& index, const Pinhole& pinhole,
                           const PoseOptions& options)
    : index_(index), features_(index.features()), pinhole_(pinhole), options_(options) {}

std::vector<Correspondence> PointMatcher::MatchByDescriptor(
    const LoadedReference& reference) const {
  const PointSet& set = reference.set();
  std::vector<FeatureMatch> found = index_.matcher().Match(set.descriptors, options_.max_ratio);
  std::ranges::sort(found, {}, &FeatureMatch::ratio);
  std::vector<bool> taken(features_.size());
  std::vector<Correspondence> matches;
  for (const FeatureMatch& match : found) {
    if (match.distance > options_.max_distance || taken[match.frame]) continue;
    taken[match.frame] = true;
    matches.push_back({features_.keypoints[match.frame],
                       InMap(set.points[match.stored], reference.view().map_from_camera),
                       match.frame, match.ratio});
  }
  return matches;
}

GuidedMatches PointMatcher::MatchByPose(std::span<const LoadedReference> references,
                                        std::span<const Correspondence> landmarks,
                                        const Rigid3& camera_from_map) const {
  GuidedMatches guided{.sources = std::vector<const Keyframe*>(features_.size())};
  std::vector<Correspondence>& matches = guided.matches;
  std::vector<int> match_of(features_.size(), -1);
  absl::flat_hash_map<std::uint64_t, bool> track_is_matched;
  const cv::Rect2d image({}, cv::Size2d(pinhole_.size));

  for (const LoadedReference& reference : references) {
    if (std::ssize(matches) >= 2 * options_.enough_inliers) break;  // Half may be false.
    guided.references.push_back(reference);
    const PointSet& set = reference.set();
    const Rigid3& map_from_view = reference.view().map_from_camera;
    const Rigid3 camera_from_view = camera_from_map * map_from_view;
    for (std::size_t i = 0; i < set.points.size(); ++i) {
      const ViewPoint& point = set.points[i];
      const auto seen = Projection::Of(InView(point), pinhole_, camera_from_view);
      if (!seen || !image.contains(seen->pixel())) continue;
      // A point whose range leaves it anywhere along a line would match by chance.
      const double slip_px = cv::norm(seen->slip());
      if (slip_px > options_.window_px) continue;
      const auto [track, is_new] = track_is_matched.try_emplace(point.track, false);
      if (point.track != 0 && track->second) continue;
      if (point.track == 0 || is_new) guided.expected.emplace_back(seen->pixel());

      const SearchWindow window = {seen->pixel(), static_cast<float>(options_.window_px + slip_px),
                                   options_.max_distance};
      const auto found =
          MatchInWindow(set.descriptors[i], window, index_.grid(), index_.short_descriptors(),
                        [&](int k) { return seen->Resembles(features_.keypoints[k]); });
      if (!found) continue;
      int& slot = match_of[found->frame];
      if (slot >= 0 && matches[slot].doubt <= found->distance) continue;
      if (slot < 0) {
        slot = static_cast<int>(matches.size());
        matches.emplace_back();
      }
      matches[slot] = {features_.keypoints[found->frame], InMap(point, map_from_view), found->frame,
                       found->distance};
      guided.sources[found->frame] = &reference.view();
      track->second = true;
    }
  }

  for (const Correspondence& landmark : landmarks) {
    const auto seen = Projection::Of(landmark.point, pinhole_, camera_from_map);
    const cv::Point2d pixel = landmark.keypoint.position;
    if (!seen || cv::norm(seen->pixel() - pixel) > options_.window_px) continue;
    bool taken = false;
    index_.grid().ForEachNear(landmark.keypoint.position, 1, [&](int k) {
      taken = taken || match_of[k] >= 0;
      if (match_of[k] < 0) match_of[k] = static_cast<int>(matches.size());
    });
    if (!taken) matches.push_back(landmark);
  }
  return guided;
}

}  // namespace wayfix
