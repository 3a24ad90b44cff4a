#include "server/landmark/matching/frame_motion.h"

#include <algorithm>
#include <array>
#include <numbers>
#include <span>
#include <utility>

#include "common/median.h"
#include "server/geometry/absolute_pose.h"
#include "server/geometry/guided_match.h"
#include "server/geometry/refine_pose.h"
#include "server/landmark/affine.h"
#include "server/landmark/depth.h"
#include "server/landmark/matching/affine_fit.h"

namespace wayfix {
namespace {

// Gives each part of the image the same weight, by admitting only the first few points in each cell
// of a grid.
class EvenSampler {
 public:
  EvenSampler(cv::Size image, int per_cell) : image_(image), per_cell_(per_cell) {}

  bool Admits(cv::Point2f pixel) {
    const int column = std::clamp(static_cast<int>(kSide * pixel.x / image_.width), 0, kSide - 1);
    const int row = std::clamp(static_cast<int>(kSide * pixel.y / image_.height), 0, kSide - 1);
    return counts_[row * kSide + column]++ < per_cell_;
  }

 private:
  static constexpr int kSide = 8;

  cv::Size image_;
  int per_cell_;
  std::array<int, std::size_t{kSide} * kSide> counts_{};
};

// Whether enough of the features of `arrival` are still where they were. People may hide the rest.
bool StaysAt(const PastFrame& arrival, const FrameIndex& index) {
  constexpr float kRadiusPx = 2;
  constexpr float kMaxDistance = 0.4F;
  EvenSampler sampler(index.image(), 2);
  int count = 0;
  int in_place = 0;
  for (std::size_t i = 0; i < arrival.features.size(); ++i) {
    const SearchWindow window{arrival.features.keypoints[i].position, kRadiusPx, kMaxDistance};
    if (!sampler.Admits(window.center)) continue;
    ++count;
    if (MatchInWindow(arrival.features.descriptors[i], window, index.grid(),
                      index.features().descriptors, [](int) { return true; })) {
      ++in_place;
    }
  }
  return 4 * in_place > count;
}

std::vector<Correspondence> SampleEvenly(std::span<const Correspondence> observations,
                                         cv::Size image, int per_cell = 3) {
  EvenSampler sampler(image, per_cell);
  std::vector<Correspondence> sample;
  for (const Correspondence& observation : observations) {
    if (sampler.Admits(observation.keypoint.position)) sample.push_back(observation);
  }
  return sample;
}

constexpr double kMoveInlierSigmas = 2;

// Each observation is a point from the last camera and the keypoint that shows it now.
std::optional<Rigid3> RefineMove(std::span<const Correspondence> observations,
                                 const Pinhole& pinhole, const Rigid3& now_from_last) {
  const std::optional<UncertainPose> last_from_now =
      RefinePose(observations, pinhole, now_from_last);
  if (!last_from_now) return std::nullopt;
  return last_from_now->pose.Inverse();
}

// The camera's move that explains the most observations.
std::optional<Rigid3> EstimateMove(std::span<const Correspondence> observations,
                                   const Pinhole& pinhole) {
  const std::optional<Rigid3> rough = AbsolutePoseNearOrigin(
      SampleEvenly(observations, pinhole.size, /*per_cell=*/1), pinhole, kMoveInlierSigmas);
  if (!rough) return std::nullopt;
  return RefineMove(FindInliers(observations, pinhole, *rough, kMoveInlierSigmas), pinhole, *rough);
}

// The angle between where the move puts the point and where it is seen.
double ErrorRad(const Correspondence& observation, const Pinhole& pinhole,
                const Rigid3& now_from_last) {
  const cv::Vec3d point = now_from_last * observation.point.position;
  if (!(point[2] >= kMinDepthM)) return std::numbers::pi;
  return cv::norm(pinhole.Project(point) - cv::Point2d(observation.keypoint.position)) / pinhole.fx;
}

// Before a flat wall, a turn of the camera and a shift look almost alike, and a move that mixes
// them can roughly explain both the wall and a near thing that moves. So the move of the background
// alone is tried too, and wins if its closer fit outweighs the points that it leaves unexplained.
std::optional<Rigid3> EstimateSceneMove(const std::vector<Correspondence>& sample,
                                        const Pinhole& pinhole) {
  constexpr double kBackgroundShare = 0.9;  // Of the median depth.
  constexpr double kOutlierOverMedian = 3;
  std::optional<Rigid3> of_all = EstimateMove(sample, pinhole);
  if (!of_all) return std::nullopt;
  const auto depth_m = [](const Correspondence& each) {
    return static_cast<float>(each.point.position[2]);
  };
  std::vector<float> depths(sample.size());
  std::ranges::transform(sample, depths.begin(), depth_m);
  const double nearest_m = kBackgroundShare * Median(std::move(depths));
  std::vector<Correspondence> background = sample;
  std::erase_if(background, [&](const Correspondence& each) { return depth_m(each) < nearest_m; });
  const std::optional<Rigid3> of_background = RefineMove(background, pinhole, *of_all);
  if (!of_background) return of_all;

  const auto errors_of = [&](const Rigid3& move) {
    std::vector<float> errors(sample.size());
    std::ranges::transform(sample, errors.begin(), [&](const Correspondence& each) {
      return static_cast<float>(ErrorRad(each, pinhole, move));
    });
    return errors;
  };
  const std::vector<float> all_errors = errors_of(*of_all);
  const std::vector<float> background_errors = errors_of(*of_background);
  const double limit = kOutlierOverMedian * std::min(Median(all_errors), Median(background_errors));
  const auto cost = [limit](const std::vector<float>& errors) {
    double sum = 0;
    for (const double error : errors) sum += std::min(error * error, limit * limit);
    return sum;
  };
  return cost(background_errors) < cost(all_errors) ? of_background : of_all;
}

// A feature within the first of these errors moves with the scene, and one beyond the second
// against it. They are angles, to suit any resolution: 2.5 and 7.5 px at a focal length of 500.
constexpr double kWithSceneRad = 0.005;
constexpr double kAgainstSceneRad = 0.015;

// The scene's motion is taken as known only if this many features share it.
constexpr std::ptrdiff_t kMinSupport = 10;

// How many of the observations lie within `tolerance_rad` of where the move puts them.
std::ptrdiff_t CountWithin(const std::vector<Correspondence>& sample, const Pinhole& pinhole,
                           const Rigid3& now_from_last, double tolerance_rad) {
  return std::ranges::count_if(sample, [&](const Correspondence& each) {
    return ErrorRad(each, pinhole, now_from_last) < tolerance_rad;
  });
}

void Label(std::span<const Correspondence> observations, const Pinhole& pinhole,
           const Rigid3& now_from_last, FrameMotion& motion) {
  for (const Correspondence& observation : observations) {
    const double error_rad = ErrorRad(observation, pinhole, now_from_last);
    Motion& label = motion.of_feature[observation.feature];
    if (error_rad > kAgainstSceneRad) label = Motion::kAgainstScene;
    if (error_rad < kWithSceneRad) label = Motion::kWithScene;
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
  const std::vector<Correspondence> sample = SampleEvenly(observations, pinhole.size);
  const std::optional<Rigid3> now_from_last = EstimateSceneMove(sample, pinhole);
  if (!now_from_last) return;
  const std::ptrdiff_t support = CountWithin(sample, pinhole, *now_from_last, kWithSceneRad);
  if (support >= kMinSupport && 2 * support > std::ssize(sample)) {
    Label(observations, pinhole, *now_from_last, motion);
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
  // Far features also stay put before a moving camera, but then many of the others shift slightly.
  // If few do, a third of the picture is enough to show that the camera is at rest; otherwise half.
  const std::vector<Correspondence> sample = SampleEvenly(observations, image);
  const std::ptrdiff_t still = CountWithin(sample, nominal, Rigid3{}, kWithSceneRad / 2);
  const std::ptrdiff_t shifted = CountWithin(sample, nominal, Rigid3{}, kAgainstSceneRad) - still;
  if (still >= kMinSupport && (4 * shifted <= still ? 3 : 2) * still > std::ssize(sample)) {
    Label(observations, nominal, Rigid3{}, motion);
  }
}

}  // namespace

FrameMotion MeasureMotion(const FrameIndex& index, const CameraMemory& camera) {
  FrameMotion motion{.of_feature = std::vector(index.features().size(), Motion::kUnmatched)};
  if (camera.previous == nullptr) return motion;

  // Short descriptors have fewer dimensions, so chance gives them lower ratios than Lowe's 0.8.
  constexpr float kMaxRatio = 0.75F;
  motion.matches = index.matcher().Match(camera.previous->short_descriptors, kMaxRatio);
  for (const FeatureMatch& match : motion.matches)
    motion.of_feature[match.frame] = Motion::kMatched;
  motion.still = StaysAt(*camera.arrival, index);
  return motion;
}

void JudgeFeatures(const Frame& frame, const Features& features, const CameraMemory& camera,
                   FrameMotion& motion) {
  if (camera.previous == nullptr) return;
  if (HasPoints(frame)) {
    JudgeByRange(*camera.previous, features, *frame.pinhole, motion);
  } else if (motion.still || camera.still_s > 0) {
    // A passer-by that hides most of what the camera arrived to makes it seem to have left.
    JudgeFromRest(*camera.previous, features, frame.grey.size(), motion);
  }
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

std::shared_ptr<const PastFrame> KeepFrame(const Frame& frame, const FrameIndex& index,
                                           bool with_points) {
  const Features& features = index.features();
  const int count = std::min<int>(features.size(), 600);
  const auto strongest = [count](const auto& all) {
    return std::vector(all.begin(), all.begin() + count);
  };
  PastFrame kept{{strongest(features.keypoints), strongest(features.descriptors)},
                 strongest(index.short_descriptors())};
  kept.points.reserve(count);
  for (const Keypoint& keypoint : kept.features.keypoints) {
    kept.points.push_back(with_points ? PointAt(frame, keypoint.position) : cv::Vec3f());
  }
  return std::make_shared<const PastFrame>(std::move(kept));
}

}  // namespace wayfix
