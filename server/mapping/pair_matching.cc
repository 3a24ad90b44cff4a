#include "server/mapping/pair_matching.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <span>
#include <tuple>

#include "server/features/sparse/matching.h"

namespace wayfix {
namespace {

// Pixels are complex numbers here, so that a turn and a change of scale are one product.
using Complex = std::complex<float>;

struct Motion {
  KeypointMatch match;
  Complex from;
  Complex to;
  Complex similarity;
};

// One-to-one matches that pass the ratio test, sorted by x in the first picture.
std::vector<Motion> MatchDescriptors(const ViewFeatures& first, const ViewFeatures& second,
                                     float max_ratio) {
  std::vector<FeatureMatch> found =
      ShortFeatureMatcher(second.descriptors).Match(first.descriptors, max_ratio);
  std::ranges::sort(found, {}, [](const FeatureMatch& match) {
    return std::tuple(match.frame, match.distance, match.stored);
  });
  found.erase(std::ranges::unique(found, {}, &FeatureMatch::frame).begin(), found.end());
  std::vector<Motion> motions;
  motions.reserve(found.size());
  for (const FeatureMatch& match : found) {
    const Keypoint& a = first.keypoints[match.stored];
    const Keypoint& b = second.keypoints[match.frame];
    motions.push_back({.match = {static_cast<std::uint16_t>(match.stored),
                                 static_cast<std::uint16_t>(match.frame)},
                       .from = {a.position.x, a.position.y},
                       .to = {b.position.x, b.position.y},
                       .similarity = std::polar(b.scale / a.scale, b.angle - a.angle)});
  }
  std::ranges::stable_sort(motions, {}, [](const Motion& motion) { return motion.from.real(); });
  return motions;
}

// Whether `other` lies near `own`, and moves as the change of scale and angle of `own` predicts.
bool Supports(const Motion& other, const Motion& own, float radius_px, float error_share) {
  // Any closer, and the two may be one keypoint with two orientations.
  constexpr float kMinDistancePx = 2;
  // SIFT's scale and angle repeat to about a quarter, so two matches' differ by up to twice that.
  constexpr float kMaxSimilarityError = 0.5F;
  const Complex offset = other.from - own.from;
  if (std::norm(offset) > radius_px * radius_px ||
      std::norm(offset) < kMinDistancePx * kMinDistancePx) {
    return false;
  }
  const Complex expected = own.similarity * offset;
  return std::norm(other.to - own.to - expected) <
             error_share * error_share * std::norm(expected) &&
         std::norm(other.similarity - own.similarity) <
             kMaxSimilarityError * kMaxSimilarityError * std::norm(own.similarity);
}

bool IsSupported(std::span<const Motion> motions, int index, float radius_px,
                 const MatchOptions& options) {
  const Motion& own = motions[index];
  int support = 0;
  for (const int direction : {-1, 1}) {
    for (int k = index + direction; k >= 0 && k < std::ssize(motions); k += direction) {
      if (std::abs(motions[k].from.real() - own.from.real()) > radius_px) break;
      support += Supports(motions[k], own, radius_px, options.support_error_share) ? 1 : 0;
      if (support >= options.min_support) return true;
    }
  }
  return false;
}

cv::Vec3d BearingInMap(const View& view, const Keypoint& keypoint) {
  return view.map_from_camera->rotation * cv::normalize(view.pinhole->Lift(keypoint.position, 1));
}

}  // namespace

std::vector<KeypointMatch> MatchViews(const ViewFeatures& first, const ViewFeatures& second,
                                      cv::Size size, const MatchOptions& options) {
  const std::vector<Motion> motions = MatchDescriptors(first, second, options.max_ratio);
  const auto radius_px =
      static_cast<float>(options.support_radius_share * std::hypot(size.width, size.height));
  std::vector<KeypointMatch> matches;
  for (int i = 0; i < std::ssize(motions); ++i) {
    if (IsSupported(motions, i, radius_px, options)) matches.push_back(motions[i].match);
  }
  if (std::ssize(matches) < options.min_matches) return {};
  return matches;
}

void KeepPlausible(const View& first, const ViewFeatures& first_features, const View& second,
                   const ViewFeatures& second_features, const MatchOptions& options,
                   std::vector<KeypointMatch>& matches) {
  constexpr double kNearestM = 0.25;
  // Wrong poses can make a near point seem far, so the slack is never less than at this range.
  constexpr double kNearM = 2;
  constexpr double kTiny = 1e-12;
  const cv::Vec3d baseline =
      first.map_from_camera->translation - second.map_from_camera->translation;
  const std::size_t before = matches.size();
  std::erase_if(matches, [&](const KeypointMatch& match) {
    const cv::Vec3d a = BearingInMap(first, first_features.keypoints[match.first]);
    const cv::Vec3d b = BearingInMap(second, second_features.keypoints[match.second]);
    // The inverse range along the first ray that brings it nearest to the second.
    const cv::Vec3d lever = b.cross(baseline);
    const double inverse_range =
        std::clamp(-b.cross(a).dot(lever) / (lever.dot(lever) + kTiny), 0.0, 1 / kNearestM);
    const cv::Vec3d seen = a + inverse_range * baseline;
    const double length = cv::norm(seen);
    const double slack_rad =
        options.pose_slack_rad + options.pose_slack_m * std::max(inverse_range, 1 / kNearM);
    return cv::norm(seen - length * b) > slack_rad * length;
  });
  if (2 * matches.size() < before || std::ssize(matches) < options.min_matches) matches.clear();
}

}  // namespace wayfix
