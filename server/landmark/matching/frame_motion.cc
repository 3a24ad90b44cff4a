#include "server/landmark/matching/frame_motion.h"

#include <algorithm>
#include <numbers>
#include <span>
#include <utility>

#include "server/geometry/absolute_pose.h"
#include "server/geometry/guided_match.h"
#include "server/geometry/refine_pose.h"
#include "server/landmark/affine.h"
#include "server/landmark/depth.h"
#include "server/landmark/matching/affine_fit.h"

namespace wayfix {
namespace {

// Whether enough of the features of `arrival` are still where they were. People may hide the rest.
bool StaysAt(const PastFrame& arrival, const FrameIndex& index) {
  constexpr float kRadiusPx = 2;
  constexpr float kMaxDistance = 0.4F;
  const int count = std::min<int>(arrival.features.size(), 128);
  int in_place = 0;
  for (int i = 0; i < count; ++i) {
    const SearchWindow window{arrival.features.keypoints[i].position, kRadiusPx, kMaxDistance};
    if (MatchInWindow(arrival.features.descriptors[i], window, index.grid(),
                      index.features().descriptors, [](int) { return true; })) {
      ++in_place;
    }
  }
  return 4 * in_place > count;
}

// The camera's move that explains the most observations, each a point from the last camera and
// the keypoint that shows it now.
std::optional<Rigid3> EstimateMove(std::span<const Correspondence> observations,
                                   const Pinhole& pinhole) {
  constexpr double kInlierSigmas = 2;
  const std::optional<Rigid3> rough =
      AbsolutePoseFromPositions(observations, pinhole, kInlierSigmas);
  if (!rough) return std::nullopt;
  const std::optional<UncertainPose> last_from_now =
      RefinePose(FindInliers(observations, pinhole, *rough, kInlierSigmas), pinhole, *rough);
  if (!last_from_now) return std::nullopt;
  return last_from_now->pose.Inverse();
}

// The angle between where the move puts the point and where it is seen.
double ErrorRad(const Correspondence& observation, const Pinhole& pinhole,
                const Rigid3& now_from_last) {
  const std::optional<Projection> seen = Projection::Of(observation.point, pinhole, now_from_last);
  if (!seen) return std::numbers::pi;
  return cv::norm(seen->pixel() - cv::Point2d(observation.keypoint.position)) / pinhole.fx;
}

// Labels the observations, provided that a clear majority of them move as one.
void JudgeObservations(std::span<const Correspondence> observations, const Pinhole& pinhole,
                       const Rigid3& now_from_last, double min_majority, FrameMotion& motion) {
  constexpr std::size_t kMinObservations = 20;
  // Angles, so that they suit any resolution: 2.5 and 7.5 px at a focal length of 500.
  constexpr double kWithSceneRad = 0.005;
  constexpr double kAgainstSceneRad = 0.015;
  std::vector<Motion> labels = motion.of_feature;
  int with_scene = 0;
  for (const Correspondence& observation : observations) {
    const double error_rad = ErrorRad(observation, pinhole, now_from_last);
    if (error_rad > kAgainstSceneRad) labels[observation.feature] = Motion::kAgainstScene;
    if (error_rad < kWithSceneRad) {
      labels[observation.feature] = Motion::kWithScene;
      ++with_scene;
    }
  }
  if (observations.size() >= kMinObservations && with_scene >= min_majority * observations.size()) {
    motion.of_feature = std::move(labels);
  }
}

void JudgeByRange(const PastFrame& last, const Features& features, const Pinhole& pinhole,
                  FrameMotion& motion) {
  std::vector<Correspondence> observations;
  for (const FeatureMatch& match : motion.matches) {
    if (!IsKnown(last.points[match.stored])) continue;
    observations.push_back(
        {features.keypoints[match.frame], {.position = last.points[match.stored]}, match.frame});
  }
  if (const std::optional<Rigid3> now_from_last = EstimateMove(observations, pinhole)) {
    JudgeObservations(observations, pinhole, *now_from_last, 0.55, motion);
  }
}

// Without range, a near thing's parallax looks just like motion, unless the camera stands still.
void JudgeFromRest(const PastFrame& last, const Features& features, cv::Size image,
                   FrameMotion& motion) {
  const Pinhole nominal{image, 0.8 * image.width, 0.8 * image.width};
  std::vector<Correspondence> observations;
  observations.reserve(motion.matches.size());
  for (const FeatureMatch& match : motion.matches) {
    const cv::Vec3d ray = nominal.Lift(last.features.keypoints[match.stored].position, 1);
    observations.push_back({features.keypoints[match.frame], {.position = ray}, match.frame});
  }
  JudgeObservations(observations, nominal, Rigid3{}, 0.65, motion);
}

}  // namespace

FrameMotion MeasureMotion(const Frame& frame, const FrameIndex& index, const CameraMemory& camera) {
  const Features& features = index.features();
  FrameMotion motion{.of_feature = std::vector(features.size(), Motion::kUnmatched)};
  if (camera.previous == nullptr) return motion;

  motion.matches = index.matcher().Match(camera.previous->features.descriptors);
  for (const FeatureMatch& match : motion.matches)
    motion.of_feature[match.frame] = Motion::kMatched;
  if (StaysAt(*camera.arrival, index))
    motion.still_frames = std::min(camera.still_frames + 1, 1000);
  if (HasPoints(frame)) {
    JudgeByRange(*camera.previous, features, *frame.pinhole, motion);
  } else if (motion.still_frames > 0) {
    JudgeFromRest(*camera.previous, features, index.image(), motion);
  }
  return motion;
}

std::optional<Affine> Carry(const Affine& image_from_landmark, const FrameMotion& motion,
                            const PastFrame& last, const Features& features) {
  constexpr std::size_t kNearest = 16;
  constexpr float kMaxErrorPx = 6;
  std::vector<FeatureMatch> nearest(std::min(kNearest, motion.matches.size()));
  const auto remoteness = [&](const FeatureMatch& match) {
    const cv::Point2f offset =
        last.features.keypoints[match.stored].position - CenterOf(image_from_landmark);
    return offset.dot(offset);
  };
  std::ranges::partial_sort_copy(motion.matches, nearest, {}, remoteness, remoteness);
  const std::optional<Affine> now_from_last =
      FindConsensus(nearest, last.features.keypoints, features.keypoints, kMaxErrorPx);
  if (!now_from_last || ScaleOf(*now_from_last) < 0.5F) return std::nullopt;
  return *now_from_last * image_from_landmark;
}

std::shared_ptr<const PastFrame> KeepFrame(const Frame& frame, const Features& features) {
  const int count = std::min<int>(features.size(), 600);
  PastFrame kept{{{features.keypoints.begin(), features.keypoints.begin() + count},
                  {features.descriptors.begin(), features.descriptors.begin() + count}}};
  kept.points.reserve(count);
  for (const Keypoint& keypoint : kept.features.keypoints) {
    kept.points.push_back(PointAt(frame, keypoint.position));
  }
  return std::make_shared<const PastFrame>(std::move(kept));
}

}  // namespace wayfix
