#include "server/landmark/matching/affine_fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "server/geometry/ransac.h"
#include "server/landmark/affine.h"

namespace wayfix {
namespace {

constexpr std::size_t kMinConsensus = 3;

// The matches that roughly obey the similarity which the two keypoints of `sample` define.
std::vector<FeatureMatch> ConsistentWith(const FeatureMatch& sample,
                                         std::span<const FeatureMatch> matches,
                                         std::span<const Keypoint> stored,
                                         std::span<const Keypoint> frame, float max_error_px) {
  // One keypoint's angle and scale are rough, so the error grows with the distance from it.
  constexpr float kErrorPerPx = 0.35F;
  const Keypoint& from = stored[sample.stored];
  const Keypoint& to = frame[sample.frame];
  const Similitude change = Similitude::Between(from, to);
  const float cosine = change.scale * std::cos(change.rotation);
  const float sine = change.scale * std::sin(change.rotation);
  std::vector<FeatureMatch> consistent;
  for (const FeatureMatch& match : matches) {
    const cv::Point2f before = stored[match.stored].position - from.position;
    const cv::Point2f expected(cosine * before.x - sine * before.y,
                               sine * before.x + cosine * before.y);
    const cv::Point2f error = frame[match.frame].position - to.position - expected;
    if (error.dot(error) <=
            max_error_px * max_error_px + kErrorPerPx * kErrorPerPx * expected.dot(expected) &&
        change.Allows(stored[match.stored], frame[match.frame])) {
      consistent.push_back(match);
    }
  }
  return consistent;
}

}  // namespace

Similitude Similitude::Of(const Affine& map) { return {RotationOf(map), ScaleOf(map)}; }

Similitude Similitude::Between(const Keypoint& from, const Keypoint& to) {
  return {to.angle - from.angle, to.scale / from.scale};
}

bool Similitude::Allows(const Keypoint& from, const Keypoint& to) const {
  constexpr float kMaxTurns = 30.0F / 360;
  constexpr float kMaxScaleFactor = 1.6F;
  const float expected_scale = scale * from.scale;
  if (to.scale > kMaxScaleFactor * expected_scale || expected_scale > kMaxScaleFactor * to.scale) {
    return false;
  }
  const float turns = std::abs(to.angle - from.angle - rotation) / (2 * std::numbers::pi_v<float>);
  const float fraction = turns - static_cast<int>(turns);
  return fraction <= kMaxTurns || fraction >= 1 - kMaxTurns;
}

Affine FitAffine(std::span<const FeatureMatch> matches, std::span<const Keypoint> stored,
                 std::span<const Keypoint> frame) {
  // The weight of a Gaussian prior on the linear part, centred on the best similarity: the square
  // of a keypoint's error, 1.5 px, over the usual departure from a similarity, 0.075.
  constexpr float kSimilarityPrior = 400;
  cv::Vec2f stored_mean;
  cv::Vec2f frame_mean;
  for (const FeatureMatch& match : matches) {
    stored_mean += cv::Vec2f(stored[match.stored].position);
    frame_mean += cv::Vec2f(frame[match.frame].position);
  }
  stored_mean /= static_cast<float>(matches.size());
  frame_mean /= static_cast<float>(matches.size());

  cv::Matx22f spread;
  cv::Matx22f cross;
  for (const FeatureMatch& match : matches) {
    const cv::Vec2f from = cv::Vec2f(stored[match.stored].position) - stored_mean;
    spread += from * from.t();
    cross += (cv::Vec2f(frame[match.frame].position) - frame_mean) * from.t();
  }
  const float total_spread = std::max(spread(0, 0) + spread(1, 1), 1e-6F);
  const float cosine = (cross(0, 0) + cross(1, 1)) / total_spread;
  const float sine = (cross(1, 0) - cross(0, 1)) / total_spread;
  const cv::Matx22f linear = (cross + kSimilarityPrior * cv::Matx22f(cosine, -sine, sine, cosine)) *
                             (spread + kSimilarityPrior * cv::Matx22f::eye()).inv();
  const cv::Vec2f shift = frame_mean - linear * stored_mean;
  return {linear(0, 0), linear(0, 1), shift[0], linear(1, 0), linear(1, 1), shift[1], 0, 0, 1};
}

std::optional<Affine> FindConsensus(std::span<const FeatureMatch> matches,
                                    std::span<const Keypoint> stored,
                                    std::span<const Keypoint> frame, float max_error_px) {
  // The leading matches are the likeliest by far, so few samples are needed.
  constexpr RansacOptions kOptions{.max_samples = 12, .clean_samples = 3};
  auto consensus = Ransac<1>(
      static_cast<int>(matches.size()), kOptions,
      [&](std::array<int, 1> sample) {
        return std::optional(
            ConsistentWith(matches[sample[0]], matches, stored, frame, max_error_px));
      },
      [](const std::vector<FeatureMatch>& consistent) {
        return static_cast<int>(consistent.size());
      });
  if (!consensus) return std::nullopt;
  std::vector<FeatureMatch>& best = consensus->model;
  while (best.size() >= kMinConsensus) {
    const Affine map = FitAffine(best, stored, frame);
    const auto error = [&](const FeatureMatch& match) {
      return cv::norm(Apply(map, stored[match.stored].position) - frame[match.frame].position);
    };
    const auto worst = std::ranges::max_element(best, {}, error);
    if (error(*worst) <= max_error_px) return map;
    best.erase(worst);
  }
  return std::nullopt;
}

}  // namespace wayfix
