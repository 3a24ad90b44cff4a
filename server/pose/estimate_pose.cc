#include "server/pose/estimate_pose.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "server/pose/consensus.h"
#include "server/pose/point_matcher.h"
#include "server/pose/refine.h"

namespace wayfix {
namespace {

constexpr double kLooseTolerancePx = 8;
constexpr double kTolerancePx = 4;

struct Hypothesis {
  VerifiedPose pose;
  int seed = 0;
  int by_looks = 0;
  int expected = 0;
  int matched = 0;
  int raw = 0;
};

double MedianDepth(std::span<const Correspondence> matches, const Rigid3& camera_from_map) {
  std::vector<double> depths;
  for (const Correspondence& match : matches)
    depths.push_back((camera_from_map * match.point.position)[2]);
  const auto middle = depths.begin() + std::ssize(depths) / 2;
  std::ranges::nth_element(depths, middle);
  return *middle;
}

std::optional<VerifiedPose> Fit(std::span<const Correspondence> matches, const Pinhole& pinhole,
                                Rigid3 camera_from_map, double last) {
  std::vector<Correspondence> inliers =
      FindInliers(matches, pinhole, camera_from_map, kLooseTolerancePx * 1.25);
  const auto refined = RefinePose(inliers, pinhole, camera_from_map);
  if (!refined) return std::nullopt;
  camera_from_map = refined->pose.Inverse();
  inliers = FindInliers(matches, pinhole, camera_from_map, last);
  if (inliers.empty()) return std::nullopt;
  return VerifiedPose{*refined, CountSpots(inliers), MedianDepth(inliers, camera_from_map)};
}
double Sigma(const VerifiedPose& p) {
  return std::sqrt(cv::trace(p.map_from_camera.covariance.get_minor<3, 3>(0, 0)));
}

}  // namespace

absl::StatusOr<std::optional<VerifiedPose>> EstimatePose(const PoseInput& input) {
  if (input.views == nullptr) return std::nullopt;
  const Pinhole& pinhole = *input.frame.pinhole;
  const PointMatcher matcher(input.features, pinhole);
  std::vector<const PosedView*> views;
  if (input.hint)
    views = input.views->Covering(
        {input.hint->pose.map_from_camera.pose, pinhole, input.hint->pose.depth_m}, 3);
  for (ViewId id : input.place.similar_views)
    if (auto* v = input.views->Find(id); v && !std::ranges::count(views, v)) views.push_back(v);
  std::vector<Correspondence> pool;
  std::vector<VerifiedPose> seeds;
  for (const PosedView* view : views) {
    ASSIGN_OR_RETURN(const auto points, input.views->Points(*view));
    const auto matches = matcher.MatchByLooks(*points, view->map_from_camera, 800);
    pool.insert(pool.end(), matches.begin(), matches.end());
    const auto guess = FindConsensus(matches, pinhole, kLooseTolerancePx);
    if (!guess) continue;
    if (auto fit = Fit(matches, pinhole, *guess, kLooseTolerancePx); fit && fit->inliers >= 5)
      seeds.push_back(*fit);
    if (!seeds.empty() && seeds.back().inliers >= 40) break;
  }
  std::ranges::sort(seeds, std::greater(), &VerifiedPose::inliers);
  seeds.resize(std::min<std::size_t>(seeds.size(), 3));
  Hypothesis best;
  for (const VerifiedPose& seed : seeds) {
    Hypothesis h{.pose = seed, .seed = seed.inliers};
    if (auto fit = Fit(pool, pinhole, seed.map_from_camera.pose.Inverse(), kLooseTolerancePx))
      h.pose = *fit;
    for (int round = 0; round < 2; ++round) {
      const Rigid3 camera_from_map = h.pose.map_from_camera.pose.Inverse();
      std::vector<Correspondence> matches;
      h.expected = 0;
      for (const PosedView* view :
           input.views->Covering({h.pose.map_from_camera.pose, pinhole, h.pose.depth_m}, 5)) {
        ASSIGN_OR_RETURN(const auto points, input.views->Points(*view));
        h.expected += matcher.MatchByPose(*points, view->map_from_camera, camera_from_map, matches);
      }
      const auto fit = Fit(matches, pinhole, camera_from_map, kTolerancePx);
      if (!fit) {
        h.pose.inliers = 0;
        break;
      }
      h.pose = *fit;
      h.raw = matches.size();
      h.matched =
          FindInliers(matches, pinhole, h.pose.map_from_camera.pose.Inverse(), kTolerancePx).size();
    }
    h.by_looks = CountSpots(FindInliers(pool, pinhole, h.pose.map_from_camera.pose.Inverse(), 6));
    if (h.pose.inliers > best.pose.inliers) best = h;
  }
  if (best.pose.inliers < 15 || best.by_looks < 6 || Sigma(best.pose) > 0.5) return std::nullopt;
  return best.pose;
}

std::optional<PoseHint> NextHint(std::optional<PoseHint> hint,
                                 const std::optional<VerifiedPose>& pose) {
  if (pose) return PoseHint{.pose = *pose};
  if (hint) ++hint->frames_missed;
  return hint;
}

}  // namespace wayfix
