#include "server/pose/pose_search.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "server/pose/consensus.h"
#include "server/pose/refine.h"
#include "server/pose/shading.h"

namespace wayfix {
namespace {

// Looser than Lowe's 0.8, because scale and angle weed out the extra false matches; and looser
// still where the last pose also says roughly where each point should be.
constexpr float kMaxRatio = 0.88F;
constexpr float kMaxRatioNearLast = 0.95F;
constexpr double kMaxTurnSinceLastRad = 0.25;
constexpr int kVantagesNearLast = 4;

constexpr double kGatherTolerancePx = 10;
constexpr double kRoughTolerancePx = 8;
constexpr double kTolerancePx = 4;
constexpr int kMinRoughInliers = 5;

// Rematching goes on while it gains inliers, within these limits.
constexpr int kMaxRounds = 3;
constexpr std::size_t kEnoughMatches = 400;
constexpr int kSettledInliers = 80;
constexpr int kVantagesInView = 6;

// To be verified, a pose needs this many inliers and this precision.
constexpr int kMinInliers = 15;
constexpr double kMaxSigmaM = 0.2;
// Without many more, its shading must agree too.
constexpr int kInliersBeyondDoubt = 60;
constexpr double kMinShadeCorrelation = 0.3;
// A room with the same tiles and bricks can give hundreds of inliers and a fair correlation. So a
// pose where nothing else puts the camera needs a picture that is plainly the same.
constexpr double kMinUnexpectedShadeCorrelation = 0.7;

// Whether the camera could have come there since its last pose, or it is like a likely candidate's.
bool IsExpected(const VerifiedPose& verified, const PoseInput& input) {
  constexpr double kFarthestM = 4;
  constexpr double kTurnRad = 0.8;
  constexpr double kStepM = 1;
  constexpr double kGrowthForEachMiss = 0.15;
  constexpr double kLikely = 0.4;  // Each of two twins is.
  const Rigid3& pose = verified.map_from_camera.pose;
  const auto is_within = [&](const Rigid3& other, double metres, double radians) {
    return cv::norm(other.translation - pose.translation) < metres &&
           AngleBetween(other.rotation, pose.rotation) < radians;
  };
  if (input.hint) {
    const double slack = 1 + kGrowthForEachMiss * input.hint->frames_missed;
    const Rigid3& last = input.hint->pose.map_from_camera.pose;
    if (is_within(last, std::min(kFarthestM, slack * kStepM), slack * kTurnRad)) return true;
  }
  return input.views != nullptr &&
         std::ranges::any_of(input.place.candidates, [&](const Candidate& candidate) {
           const Keyframe* view = input.views->Find(candidate.view);
           return view != nullptr && candidate.probability >= kLikely &&
                  is_within(view->map_from_camera, kFarthestM, kTurnRad);
         });
}

// The root of the expected squared error in position.
double PositionSigma(const VerifiedPose& pose) {
  return std::sqrt(cv::trace(pose.map_from_camera.covariance.get_minor<3, 3>(0, 0)));
}

bool AtSameLocation(const VerifiedPose& a, const VerifiedPose& b) {
  constexpr double kSlackM = 0.1;
  return cv::norm(a.map_from_camera.pose.translation - b.map_from_camera.pose.translation) <
         kSlackM + 3 * std::min(kMaxSigmaM, std::hypot(PositionSigma(a), PositionSigma(b)));
}

double MedianDepth(std::span<const Correspondence> matches, const Rigid3& camera_from_map) {
  std::vector<double> depths;
  depths.reserve(matches.size());
  for (const Correspondence& match : matches) {
    depths.push_back((camera_from_map * match.point.position)[2]);
  }
  const auto middle = depths.begin() + std::ssize(depths) / 2;
  std::ranges::nth_element(depths, middle);
  return *middle;
}

// Refines a pose on the matches that it roughly explains, then counts those within `tolerance_px`.
std::optional<VerifiedPose> Fit(std::span<const Correspondence> matches, const Pinhole& pinhole,
                                const Rigid3& guess, double tolerance_px) {
  const std::optional<UncertainPose> refined =
      RefinePose(FindInliers(matches, pinhole, guess, kGatherTolerancePx), pinhole, guess);
  if (!refined) return std::nullopt;
  const Rigid3 camera_from_map = refined->pose.Inverse();
  const auto inliers = FindInliers(matches, pinhole, camera_from_map, tolerance_px);
  const int spots = CountSpots(inliers);
  if (spots < kMinRoughInliers) return std::nullopt;
  return VerifiedPose{*refined, spots, MedianDepth(inliers, camera_from_map)};
}

}  // namespace

PoseSearch::PoseSearch(const PoseInput& input)
    : input_(input), pinhole_(*input.frame.pinhole), matcher_(input.features, pinhole_) {
  for (const PointMatch& match : input.landmark_points) {
    landmark_matches_.push_back({{.position = match.pixel}, {.position = match.point}});
  }
}

absl::Status PoseSearch::TryVantage(const Vantage& vantage) {
  if (std::ranges::count(tried_, vantage) > 0) return absl::OkStatus();
  tried_.push_back(vantage);
  ASSIGN_OR_RETURN(const auto matches, MatchByLooks(vantage, kMaxRatio));
  const std::optional<Rigid3> guess = FindConsensus(matches, pinhole_, kRoughTolerancePx);
  return guess ? Pursue(matches, *guess) : absl::OkStatus();
}

absl::Status PoseSearch::TryNear(const VerifiedPose& last) {
  // `last` may be one of `found_`, so it is read only before the search begins.
  const Rigid3 last_from_map = last.map_from_camera.pose.Inverse();
  std::vector<Correspondence> pool;
  for (const Vantage& vantage : Covering(last, kVantagesNearLast)) {
    ASSIGN_OR_RETURN(const auto matches, MatchByLooks(vantage, kMaxRatioNearLast));
    const auto plausible =
        FindInliers(matches, pinhole_, last_from_map, kMaxTurnSinceLastRad * pinhole_.fx);
    pool.insert(pool.end(), plausible.begin(), plausible.end());
    if (const std::optional<Rigid3> guess = FindConsensus(plausible, pinhole_, kRoughTolerancePx)) {
      RETURN_IF_ERROR(Pursue(pool, *guess));
    }
    if (settled()) return absl::OkStatus();
  }
  std::ranges::sort(pool, {}, &Correspondence::doubt);
  const std::optional<Rigid3> guess = FindConsensus(pool, pinhole_, kRoughTolerancePx);
  return guess ? Pursue(pool, *guess) : absl::OkStatus();
}

absl::Status PoseSearch::TryLandmarks() {
  const std::optional<Rigid3> guess =
      FindConsensusOfPositions(landmark_matches_, pinhole_, kRoughTolerancePx);
  return guess ? Pursue(landmark_matches_, *guess) : absl::OkStatus();
}

absl::StatusOr<std::vector<Correspondence>> PoseSearch::MatchByLooks(const Vantage& vantage,
                                                                     float max_ratio) const {
  ASSIGN_OR_RETURN(const auto points, input_.views->Points(*vantage.view));
  return matcher_.MatchByLooks(vantage.Of(*points), vantage.view->map_from_camera, max_ratio);
}

absl::Status PoseSearch::Pursue(std::span<const Correspondence> matches,
                                const Rigid3& camera_from_map) {
  std::optional<VerifiedPose> pose = Fit(matches, pinhole_, camera_from_map, kRoughTolerancePx);
  if (!pose || (settled() && AtSameLocation(*pose, found_.front()))) return absl::OkStatus();
  std::vector<Vantage> vantages;
  for (int round = 0; round < kMaxRounds; ++round) {
    const VerifiedPose before = *pose;
    vantages = Covering(before, kVantagesInView);
    ASSIGN_OR_RETURN(pose, Rematch(before, vantages));
    if (!pose) return absl::OkStatus();
    if (pose->inliers <= before.inliers || pose->inliers >= kSettledInliers) break;
  }
  if (pose->inliers < kMinInliers || PositionSigma(*pose) > kMaxSigmaM) {
    return absl::OkStatus();
  }
  const bool expected = IsExpected(*pose, input_);
  if ((!expected || pose->inliers < kInliersBeyondDoubt) && !vantages.empty()) {
    ASSIGN_OR_RETURN(const double correlation,
                     CompareShading(pose->map_from_camera.pose, vantages));
    if (correlation < (expected ? kMinShadeCorrelation : kMinUnexpectedShadeCorrelation)) {
      return absl::OkStatus();
    }
  }
  Keep(*pose);
  return absl::OkStatus();
}

absl::StatusOr<std::optional<VerifiedPose>> PoseSearch::Rematch(
    const VerifiedPose& rough, std::span<const Vantage> vantages) const {
  const Rigid3 camera_from_map = rough.map_from_camera.pose.Inverse();
  std::vector<Correspondence> matches = landmark_matches_;
  for (const Vantage& vantage : vantages) {
    ASSIGN_OR_RETURN(const auto points, input_.views->Points(*vantage.view));
    matcher_.MatchByPose(vantage.Of(*points), vantage.view->map_from_camera, camera_from_map,
                         matches);
    if (matches.size() > kEnoughMatches + landmark_matches_.size()) break;
  }
  return Fit(matches, pinhole_, camera_from_map, kTolerancePx);
}

absl::StatusOr<double> PoseSearch::CompareShading(const Rigid3& map_from_camera,
                                                  std::span<const Vantage> vantages) const {
  ShadeComparison comparison(ShadeImage(input_.frame.grey), pinhole_);
  for (const Vantage& vantage : vantages) {
    ASSIGN_OR_RETURN(const auto points, input_.views->Points(*vantage.view));
    comparison.Add(points->shades, map_from_camera.Inverse() * vantage.view->map_from_camera);
  }
  return comparison.Correlation();
}

void PoseSearch::Keep(const VerifiedPose& pose) {
  const auto known = std::ranges::find_if(
      found_, [&](const VerifiedPose& other) { return AtSameLocation(pose, other); });
  if (known == found_.end()) {
    found_.push_back(pose);
  } else if (pose.inliers > known->inliers) {
    *known = pose;
  }
  std::ranges::sort(found_, std::greater(), &VerifiedPose::inliers);
}

bool PoseSearch::settled() const {
  return !found_.empty() && found_.front().inliers >= kSettledInliers;
}

std::vector<Vantage> PoseSearch::Covering(const VerifiedPose& pose, int count) const {
  if (input_.views == nullptr) return {};
  return wayfix::Covering(*input_.views, {pose.map_from_camera.pose, pinhole_, pose.depth_m},
                          count);
}

}  // namespace wayfix
