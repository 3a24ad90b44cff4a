#include "server/posing/view_links.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

#include "server/geometry/absolute_pose.h"
#include "server/geometry/guided_match.h"
#include "server/geometry/refine_pose.h"

namespace wayfix {
namespace {

// With this many inliers, a link is not tried the other way round.
constexpr int kAmpleInliers = 60;

// A view's keypoints that have a depth, in its camera's frame. The vectors run in parallel.
struct Cloud {
  std::vector<MapPoint> points;
  std::vector<ShortDescriptor> descriptors;
};

Cloud CloudOf(const LinkEnd& view, const SensorNoise& noise) {
  Cloud cloud;
  for (std::size_t i = 0; i < view.features.keypoints.size(); ++i) {
    KeypointDepth depth = view.triangulated.empty() ? KeypointDepth{} : view.triangulated[i];
    if (const float sensed_m = view.features.depths_m[i]; sensed_m > 0) {
      depth = {sensed_m, static_cast<float>(noise.InverseDepthSigma(1 / sensed_m) * sensed_m)};
    }
    if (depth.depth_m <= 0) continue;
    const Keypoint& keypoint = view.features.keypoints[i];
    const cv::Vec3d position = view.pinhole.Lift(keypoint.position, depth.depth_m);
    const cv::Vec3d heading(std::cos(keypoint.angle), std::sin(keypoint.angle), 0);
    cloud.points.push_back({.position = position,
                            .axis = heading * (keypoint.scale * depth.depth_m / view.pinhole.fx),
                            .range_error = position * depth.sigma_share});
    cloud.descriptors.push_back(view.features.descriptors[i]);
  }
  return cloud;
}

// Leaves each keypoint its likeliest match, and puts the likeliest first.
std::vector<Correspondence> Ranked(std::vector<Correspondence> matches) {
  std::ranges::stable_sort(matches, {}, [](const Correspondence& match) {
    return std::tuple(match.feature, match.doubt);
  });
  matches.erase(std::ranges::unique(matches, {}, &Correspondence::feature).begin(), matches.end());
  std::ranges::stable_sort(matches, {}, &Correspondence::doubt);
  return matches;
}

std::vector<Correspondence> MatchByDescriptor(const Cloud& cloud, const ViewFeatures& features,
                                              const LinkOptions& options) {
  std::vector<Correspondence> matches;
  for (const FeatureMatch& match :
       ShortFeatureMatcher(features.descriptors).Match(cloud.descriptors, options.max_ratio)) {
    matches.push_back(
        {features.keypoints[match.frame], cloud.points[match.stored], match.frame, match.ratio});
  }
  return Ranked(std::move(matches));
}

std::vector<Correspondence> MatchByPose(const Cloud& cloud, const LinkEnd& view,
                                        const Rigid3& camera_from_cloud,
                                        const LinkOptions& options) {
  const std::vector<Keypoint>& keypoints = view.features.keypoints;
  const KeypointGrid grid(keypoints, view.pinhole.size);
  std::vector<Correspondence> matches;
  for (std::size_t i = 0; i < cloud.points.size(); ++i) {
    const auto seen = Projection::Of(cloud.points[i], view.pinhole, camera_from_cloud);
    if (!seen) continue;
    const auto found = MatchInWindow(
        cloud.descriptors[i], {seen->pixel(), options.window_px, options.max_distance}, grid,
        view.features.descriptors, [&](int index) { return seen->Resembles(keypoints[index]); });
    if (!found) continue;
    matches.push_back({keypoints[found->frame], cloud.points[i], found->frame, found->distance});
  }
  return Ranked(std::move(matches));
}

// A poster matches the scene that it shows, and a flat patch can match from behind. The second
// view's own depth, where it has any, exposes such poses.
bool DepthsAgree(std::span<const Correspondence> inliers, const ViewFeatures& features,
                 const Rigid3& camera_from_cloud) {
  constexpr double kToleranceShare = 0.15;
  int balance = 0;
  for (const Correspondence& match : inliers) {
    const double sensed_m = features.depths_m[match.feature];
    if (sensed_m <= 0) continue;
    const double error_m = std::abs((camera_from_cloud * match.point.position)[2] - sensed_m);
    balance +=
        error_m < kToleranceShare * sensed_m + 2 * cv::norm(match.point.range_error) ? 1 : -1;
  }
  return balance >= 0;
}

bool IsWithin(const cv::Matx66d& covariance, const PoseNoise& noise) {
  return cv::trace(covariance.get_minor<3, 3>(0, 0)) < std::pow(noise.position_m, 2) &&
         cv::trace(covariance.get_minor<3, 3>(3, 3)) < std::pow(noise.rotation_rad, 2);
}

UncertainPose Inverted(const UncertainPose& a_from_b) {
  // The covariance is moved from b's position to a's, and then rotated into b's axes.
  const cv::Matx66d at_a = (a_from_b * a_from_b.pose.Inverse()).covariance;
  cv::Matx66d to_b;
  for (int i = 0; i < 3; ++i) {
    for (int k = 0; k < 3; ++k) to_b(i, k) = to_b(3 + i, 3 + k) = a_from_b.pose.rotation(k, i);
  }
  return {a_from_b.pose.Inverse(), to_b * at_a * to_b.t()};
}

// Finds the pose of `view` from the points of `by`: RANSAC, then guided matching and refinement.
std::optional<ViewLink> PlaceView(const LinkEnd& view, const LinkEnd& by, const SensorNoise& noise,
                                  const LinkOptions& options) {
  const Cloud cloud = CloudOf(by, noise);
  if (std::ssize(cloud.points) < options.min_inliers) return std::nullopt;
  const std::vector<Correspondence> unguided = MatchByDescriptor(cloud, view.features, options);
  const double rough_sigmas = 2 * options.inlier_sigmas;
  const std::optional<Rigid3> rough = AbsolutePoseFromShapes(unguided, view.pinhole, rough_sigmas);
  if (!rough) return std::nullopt;
  std::optional<UncertainPose> pose =
      RefinePose(FindInliers(unguided, view.pinhole, *rough, rough_sigmas), view.pinhole, *rough);
  if (!pose) return std::nullopt;
  const auto inliers_among = [&](std::span<const Correspondence> matches) {
    return FindInliers(matches, view.pinhole, pose->pose.Inverse(), options.inlier_sigmas);
  };
  if (2 * CountSpots(inliers_among(unguided)) < options.min_inliers) return std::nullopt;

  const std::vector<Correspondence> guided =
      MatchByPose(cloud, view, pose->pose.Inverse(), options);
  pose = RefinePose(guided, view.pinhole, pose->pose.Inverse());
  if (!pose) return std::nullopt;
  const std::vector<Correspondence> inliers = inliers_among(guided);
  const int spots = CountSpots(inliers_among(unguided));
  pose->covariance *= std::max(1.0, CountSpots(inliers) / options.independent_matches);
  const double baseline_m = cv::norm(pose->pose.translation);
  for (int i = 0; i < 3; ++i) {
    pose->covariance(i, i) += std::pow(options.noise_per_m.position_m * baseline_m, 2);
    pose->covariance(3 + i, 3 + i) += std::pow(options.noise_per_m.rotation_rad * baseline_m, 2);
  }
  if (spots < options.min_inliers || !IsWithin(pose->covariance, options.max_noise) ||
      !DepthsAgree(inliers, view.features, pose->pose.Inverse())) {
    return std::nullopt;
  }
  if (by.index < view.index) return ViewLink{{by.index, view.index, *pose}, spots};
  return ViewLink{{view.index, by.index, Inverted(*pose)}, spots};
}

}  // namespace

std::optional<ViewLink> LinkViews(const LinkEnd& a, const LinkEnd& b, const SensorNoise& noise,
                                  const LinkOptions& options) {
  std::optional<ViewLink> link = PlaceView(b, a, noise, options);
  if (link && link->inliers >= kAmpleInliers) return link;
  const std::optional<ViewLink> back = PlaceView(a, b, noise, options);
  return back && (!link || back->inliers > link->inliers) ? back : link;
}

}  // namespace wayfix
