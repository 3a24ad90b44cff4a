#include "server/mapping/survey_check_pairs.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <opencv2/calib3d.hpp>

#include "common/status.h"
#include "server/features/sparse/matching.h"
#include "server/mapping/median.h"

namespace wayfix {
namespace {

// Views from which a partner is sought. The pairs with the most motion are kept.
constexpr std::size_t kStarts = 2 * kCheckPairs;
constexpr std::size_t kLongestStride = 256;
// Any seven matches fit a fundamental matrix, and a few more do by chance.
constexpr std::size_t kLeastPoints = 20;
constexpr std::size_t kMostPoints = 48;  // Enough for a steady median.
constexpr double kEpipolarErrorPx = 2;
// Less motion than this is lost in the poses' own noise.
constexpr double kLeastMotionRad = 3 * kDegree;
constexpr double kAmpleMotionRad = 15 * kDegree;

// The inliers of a fundamental matrix, which needs no calibration. Empty unless they are most of
// the matches, as they are not between views of different things.
std::vector<FeatureMatch> MatchRigidly(const ViewFeatures& first, const ViewFeatures& second) {
  std::vector<FeatureMatch> matches =
      ShortFeatureMatcher(second.descriptors).Match(first.descriptors, 0.75F);
  std::ranges::stable_sort(matches, {}, &FeatureMatch::distance);
  std::vector<FeatureMatch> unique;
  std::vector<cv::Point2f> from;
  std::vector<cv::Point2f> to;
  for (const FeatureMatch& match : matches) {
    const cv::Point2f position = second.keypoints[match.frame].position;
    if (std::ranges::find(to, position) != to.end()) continue;
    unique.push_back(match);
    from.push_back(first.keypoints[match.stored].position);
    to.push_back(position);
  }
  if (unique.size() < kLeastPoints) return {};
  std::vector<std::uint8_t> agrees;
  try {
    const cv::Mat fundamental =
        cv::findFundamentalMat(from, to, cv::FM_RANSAC, kEpipolarErrorPx, 0.99, 300, agrees);
    if (fundamental.empty()) return {};
  } catch (const cv::Exception&) {
    return {};  // OpenCV's seven-point solver can throw on points that have not moved.
  }
  matches.clear();
  for (std::size_t i = 0; i < unique.size(); ++i) {
    if (agrees[i] != 0) matches.push_back(unique[i]);
  }
  if (matches.size() < std::max(kLeastPoints, unique.size() / 2)) return {};
  return matches;
}

cv::Vec2d OnImagePlane(const View& view, const Keypoint& keypoint) {
  const cv::Vec3d point = view.pinhole->Lift(keypoint.position, 1);
  return {point[0], point[1]};
}

std::optional<CheckPair> MatchPair(const View& first, const ViewFeatures& in_first,
                                   const View& second, const ViewFeatures& in_second) {
  const std::vector<FeatureMatch> matches = MatchRigidly(in_first, in_second);
  if (matches.empty()) return std::nullopt;
  CheckPair pair{.first = &first, .second = &second};
  std::vector<double> motions;
  const std::size_t count = std::min(matches.size(), kMostPoints);
  for (std::size_t i = 0; i < count; ++i) {
    const FeatureMatch& match = matches[i * matches.size() / count];
    const SharedPoint point{OnImagePlane(first, in_first.keypoints[match.stored]),
                            OnImagePlane(second, in_second.keypoints[match.frame]),
                            in_first.depths_m[match.stored]};
    pair.points.push_back(point);
    motions.push_back(cv::norm(RayThrough(point.first) - RayThrough(point.second)));
  }
  pair.motion_rad = MedianOf(std::move(motions));
  return pair;
}

// Doubles the stride until the motion is ample or the views no longer match.
absl::StatusOr<CheckPair> FindPartner(std::span<const View* const> onward,
                                      const FeatureReader& features) {
  ASSIGN_OR_RETURN(const auto in_first, features(onward.front()->id));
  CheckPair best;
  for (std::size_t stride = 1; stride < onward.size() && stride <= kLongestStride; stride *= 2) {
    ASSIGN_OR_RETURN(const auto in_second, features(onward[stride]->id));
    auto pair = MatchPair(*onward.front(), *in_first, *onward[stride], *in_second);
    if (!pair) break;
    if (pair->motion_rad > best.motion_rad) best = *std::move(pair);
    if (best.motion_rad >= kAmpleMotionRad) break;
  }
  return best;
}

}  // namespace

absl::StatusOr<std::vector<CheckPair>> SampleCheckPairs(std::span<const View* const> pass,
                                                        const FeatureReader& features) {
  std::vector<CheckPair> pairs;
  const std::size_t starts = std::min(pass.size(), kStarts);
  for (std::size_t i = 0; i < starts; ++i) {
    ASSIGN_OR_RETURN(CheckPair pair, FindPartner(pass.subspan(i * pass.size() / starts), features));
    if (pair.motion_rad >= kLeastMotionRad) pairs.push_back(std::move(pair));
  }
  std::ranges::stable_sort(pairs, std::greater(), &CheckPair::motion_rad);
  pairs.resize(std::min(pairs.size(), kCheckPairs));
  return pairs;
}

}  // namespace wayfix
