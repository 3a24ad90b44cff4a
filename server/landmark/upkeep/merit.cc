#include "server/landmark/upkeep/merit.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <utility>

#include "common/median.h"
#include "server/geometry/depth_lookup.h"
#include "server/landmark/depth.h"
#include "server/landmark/upkeep/appearance.h"

namespace wayfix {
namespace {

// Descriptors this close show the same pattern.
constexpr float kSamePatternDistance = 0.3F;

// Whether the region was there in the last frame too, and has stayed put since.
bool HeldStill(const Region& region, const Upkeep& upkeep) {
  const FrameMotion& motion = upkeep.matches.motion;
  if (!motion.follows_last_frame()) return true;
  int steady = 0;
  int moving = 0;
  for (const FeatureMatch& match : motion.matches) {
    if (region.MasksAt(upkeep.context.features.keypoints[match.frame].position) == 0) continue;
    ++(motion.of_feature[match.frame] == Motion::kAgainstScene ? moving : steady);
  }
  return steady >= upkeep.context.options.matching.min_inliers && 3 * moving <= steady;
}

// Whether a feature elsewhere in the frame looks the same, as along an edge or on tiles.
bool IsRepeated(int feature, const Features& features) {
  const Keypoint& own = features.keypoints[feature];
  for (std::size_t other = 0; other < features.size(); ++other) {
    if (DescriptorDistance(features.descriptors[feature], features.descriptors[other]) <
            kSamePatternDistance &&
        cv::norm(features.keypoints[other].position - own.position) > 2 * own.scale) {
      return true;
    }
  }
  return false;
}

// Where range covers most of the frame, a region without it is glass, a reflection or too far off
// to be placed.
bool LacksRange(const Region& region, const Frame& frame) {
  return !frame.depth_m.empty() && MedianDepth(frame.depth_m, cv::Rect({}, frame.depth_m.size())) &&
         !MedianDepth(frame.depth_m, region.box);
}

// The upward direction in the camera's frame. Without a pose, the camera is taken to be about
// upright.
cv::Vec3d UpOf(const Upkeep& upkeep) {
  const std::optional<Standpoint>& standpoint = upkeep.whereabouts.standpoint;
  if (!standpoint) return {0, -1, 0};
  return standpoint->map_from_camera.rotation.t() * cv::Vec3d(0, 0, 1);
}

// Whether range shows a level surface below the camera all round the feature. Patterns on floors
// and tables repeat, carry shadows and reflections, and change with every step towards them.
bool LiesOnFloor(cv::Point2f pixel, const cv::Vec3d& up, const Frame& frame) {
  constexpr double kMinCosine = 0.8;
  const float reach_px = 0.02F * frame.grey.cols;
  const cv::Vec3f left = PointAt(frame, pixel - cv::Point2f(reach_px, 0));
  const cv::Vec3f right = PointAt(frame, pixel + cv::Point2f(reach_px, 0));
  const cv::Vec3f above = PointAt(frame, pixel - cv::Point2f(0, reach_px));
  const cv::Vec3f below = PointAt(frame, pixel + cv::Point2f(0, reach_px));
  const cv::Vec3f middle = PointAt(frame, pixel);
  if (!std::ranges::all_of(std::array{left, right, above, below, middle}, IsKnown)) return false;
  // Both halves must be level, or the top edge of any upright thing would pass.
  const auto is_level = [&](const cv::Vec3f& towards, const cv::Vec3f& across) {
    const cv::Vec3d normal = towards.cross(across);
    return normal.dot(up) > kMinCosine * cv::norm(normal);
  };
  return is_level(below - middle, right - middle) && is_level(middle - above, middle - left);
}

// Keeps the features at about the median depth, and those without one.
void KeepOneSurface(std::vector<int>& features, const LandmarkContext& context) {
  constexpr float kMaxDepthFactor = 1.25F;
  const auto depth_of = [&](int i) {
    return DepthAt(context.frame.depth_m, context.features.keypoints[i].position);
  };
  std::vector<float> depths;
  for (const int i : features) {
    if (const std::optional<float> depth = depth_of(i)) depths.push_back(*depth);
  }
  if (depths.empty()) return;
  const float median = Median(std::move(depths));
  std::erase_if(features, [&](int i) {
    const float depth = depth_of(i).value_or(median);
    return depth > kMaxDepthFactor * median || median > kMaxDepthFactor * depth;
  });
}

// The span of the features, without the outermost few, and with a margin for their patches. A mask
// that has run on over sky or a bare wall is cut back to this.
cv::Rect2f SpanOf(const std::vector<int>& features, const Features& frame) {
  constexpr float kMarginShare = 0.3F;
  constexpr float kMarginPx = 4;
  const auto span = [&](float cv::Point2f::* axis) {
    std::vector<float> values(features.size());
    std::ranges::transform(features, values.begin(),
                           [&](int i) { return frame.keypoints[i].position.*axis; });
    std::ranges::sort(values);
    const std::size_t outliers = values.size() / 16;
    const float low = values[outliers];
    const float high = values[values.size() - 1 - outliers];
    const float margin = kMarginPx + kMarginShare * (high - low);
    return std::pair(low - margin, high + margin);
  };
  const auto [left, right] = span(&cv::Point2f::x);
  const auto [top, bottom] = span(&cv::Point2f::y);
  return {left, top, right - left, bottom - top};
}

// The share of the box's ninths that hold a feature. A skyline or the edge of a carpet fills few.
double FillOf(const cv::Rect2f& box, const std::vector<int>& features, const Features& frame) {
  constexpr int kCells = 3;
  std::bitset<std::size_t{kCells} * kCells> filled;
  for (const int i : features) {
    const cv::Point2f offset = frame.keypoints[i].position - box.tl();
    filled.set(std::min(kCells - 1, static_cast<int>(kCells * offset.y / box.height)) * kCells +
               std::min(kCells - 1, static_cast<int>(kCells * offset.x / box.width)));
  }
  return static_cast<double>(filled.count()) / filled.size();
}

// Drops the features that a landmark of the scope has too, as each of a row of chairs would.
void KeepUnlikeTheMap(std::vector<int>& features, const Upkeep& upkeep) {
  constexpr int kMostCompared = 256;  // A bound on the landmarks keeps the cost flat.
  std::vector<Descriptor> own(features.size());
  std::ranges::transform(features, own.begin(),
                         [&](int i) { return upkeep.context.features.descriptors[i]; });
  const FeatureMatcher matcher(own);
  int compared = 0;
  for (const auto& shard : upkeep.matches.scope.shards) {
    for (auto other = shard->landmarks.rbegin();
         other != shard->landmarks.rend() && compared < kMostCompared; ++other, ++compared) {
      if (upkeep.draft.IsRetired(other->id)) continue;
      for (const FeatureMatch& match :
           matcher.Match(other->looks->appearances.front().features.descriptors, 1)) {
        if (match.distance < kSamePatternDistance) features[match.frame] = -1;
      }
    }
  }
  std::erase(features, -1);
}

bool IsCutByEdge(const cv::Rect2f& span, cv::Size image) {
  return span.x < 0 || span.y < 0 || span.br().x > image.width || span.br().y > image.height;
}

}  // namespace

Appraisal Appraise(Region region, double wanted, const Upkeep& upkeep) {
  constexpr double kCutShare = 0.7;  // A later frame may show the whole of it.
  const LandmarkContext& context = upkeep.context;
  const Features& frame = context.features;
  if (LacksRange(region, context.frame)) return {};
  std::vector<int> features = FeaturesOn([&](cv::Point2f pixel) { return region.MasksAt(pixel); },
                                         context, upkeep.matches.motion);
  const cv::Vec3d up = UpOf(upkeep);
  const auto count_strong = [&] {
    return static_cast<double>(std::ranges::count_if(features, [&](int i) {
      return frame.keypoints[i].strength >= upkeep.options().min_strength;
    }));
  };
  if (count_strong() < wanted) return {};
  // Fainter features count for nothing, but show how far the thing reaches.
  std::erase_if(features, [&](int i) {
    const Keypoint& keypoint = frame.keypoints[i];
    return keypoint.strength < upkeep.options().min_strength / 2 || IsRepeated(i, frame) ||
           LiesOnFloor(keypoint.position, up, context.frame);
  });
  KeepOneSurface(features, context);
  if (count_strong() < wanted) return {};

  const cv::Rect2f span = SpanOf(features, frame);
  region.box &= span;
  std::erase_if(features, [&](int i) { return !region.box.contains(frame.keypoints[i].position); });
  if (!HeldStill(region, upkeep)) return {};
  const double fill = FillOf(region.box, features, frame);
  KeepUnlikeTheMap(features, upkeep);
  const double whole = IsCutByEdge(span, region.frame_size) ? kCutShare : 1;
  return {.region = std::move(region), .merit = count_strong() * fill * whole};
}

}  // namespace wayfix
