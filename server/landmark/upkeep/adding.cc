#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "server/landmark/affine.h"
#include "server/landmark/depth.h"
#include "server/landmark/upkeep/appearance.h"
#include "server/landmark/upkeep/placing.h"

namespace wayfix {
namespace {

// What a region must be to become a landmark.
struct Demands {
  int period = 1;  // Attention runs on one frame in this many.
  int max_rank = std::numeric_limits<int>::max();
  int min_features = 0;
  bool whole = false;  // Not cut by the image's edge.
};

// Noise offers every marginal region sooner or later. So the better a view is known, the more a
// new landmark in it has to stand out, and their number levels off.
Demands DemandsFor(const Upkeep& upkeep) {
  constexpr std::uint32_t kSettledPasses = 5;
  constexpr int kRecentFrames = 4;
  const int features = upkeep.options().min_features;
  if (!upkeep.options().selective) return {.min_features = features};
  const auto known = std::ranges::count_if(upkeep.sightings, [&](const Sighting& sighting) {
    return !upkeep.memory.AddedOnThisPass(sighting.landmark->id);
  });
  // The last few frames count too: someone who blocks the view does not make it a new one.
  const auto settled = std::ranges::count_if(upkeep.memory.encounters, [&](const auto& entry) {
    const Landmark* landmark = upkeep.matches.scope.Find(entry.first);
    return entry.second.idle_frames <= kRecentFrames && landmark != nullptr &&
           landmark->passes >= kSettledPasses;
  });
  if (settled >= 2)
    return {.period = 4, .max_rank = 0, .min_features = 3 * features, .whole = true};
  if (known > 0 && 2 * known >= std::ssize(upkeep.sightings)) {
    return {.period = 4, .max_rank = 1, .min_features = 2 * features};
  }
  return {.min_features = features};
}

bool IsWhole(const Region& region) {
  return region.box.x > 0 && region.box.y > 0 && region.box.br().x < region.frame_size.width - 1 &&
         region.box.br().y < region.frame_size.height - 1;
}

// The boxes of the landmarks that are in the frame, or should be.
std::vector<cv::Rect2f> KnownBoxes(const Upkeep& upkeep) {
  std::vector<cv::Rect2f> boxes;
  const LandmarkSearch& search = upkeep.matches.search;
  boxes.reserve(search.sightings.size());
  for (const Sighting& each : search.sightings) boxes.push_back(BoxOf(each.image_from_landmark));
  for (const Sighting& each : upkeep.matches.displaced) {
    boxes.push_back(BoxOf(each.image_from_landmark));
  }
  for (const Absence& each : search.absences) boxes.push_back(BoxOf(each.image_from_landmark));
  return boxes;
}

double CoveredShare(const cv::Rect2f& box, const std::vector<cv::Rect2f>& known) {
  double covered = 0;
  for (const cv::Rect2f& other : known) covered += (box & other).area();
  return std::min(1.0, covered / box.area());
}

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
bool HasTwin(int feature, const Features& features) {
  constexpr float kTwinDistance = 0.3F;
  const Keypoint& own = features.keypoints[feature];
  for (std::size_t other = 0; other < features.size(); ++other) {
    if (DescriptorDistance(features.descriptors[feature], features.descriptors[other]) <
            kTwinDistance &&
        cv::norm(features.keypoints[other].position - own.position) > 2 * own.scale) {
      return true;
    }
  }
  return false;
}

// The rule of §3.1.4: enough strong features.
bool IsDistinctive(const std::vector<int>& chosen, int min_features, const Upkeep& upkeep) {
  const Features& features = upkeep.context.features;
  int count = 0;
  for (const int i : chosen) {
    if (features.keypoints[i].strength < upkeep.options().min_strength) break;
    if (upkeep.options().selective && HasTwin(i, features)) continue;
    if (++count >= min_features) return true;
  }
  return false;
}

// Where range covers most of the frame, a region without it is glass, a reflection or too far off
// to be placed.
bool LacksRange(const Region& region, const Frame& frame) {
  return !frame.depth_m.empty() && MedianDepth(frame.depth_m, cv::Rect({}, frame.depth_m.size())) &&
         !MedianDepth(frame.depth_m, region.box);
}

// Seen on the fewest passes, net of misses, and then the longest ago. Never one in this frame.
const Landmark* LeastUseful(const Shard& shard, const Upkeep& upkeep) {
  const auto usefulness = [](const Landmark& landmark) {
    return std::tuple(std::int64_t{landmark.passes} - 2 * std::int64_t{landmark.missed_passes},
                      landmark.last_seen_time, landmark.sightings);
  };
  const Landmark* least = nullptr;
  for (const Landmark& landmark : shard.landmarks) {
    if ((least == nullptr || usefulness(landmark) < usefulness(*least)) &&
        !upkeep.draft.IsRetired(landmark.id) &&
        std::ranges::count(upkeep.sightings, &landmark, &Sighting::landmark) == 0) {
      least = &landmark;
    }
  }
  return least;
}

bool MakeRoom(const Shard& shard, Upkeep& upkeep) {
  if (upkeep.draft.SizeOf(shard) < upkeep.learning.shard_capacity) return true;
  const Landmark* least = LeastUseful(shard, upkeep);
  if (least != nullptr) upkeep.draft.Retire(*least, ForgottenLandmark::Reason::kShardFull);
  return least != nullptr;
}

// On the ray through the middle of its box, at the median depth of its features.
cv::Vec3f CenterOfAppearance(const Appearance& appearance, const Frame& frame) {
  std::vector<float> depths;
  for (const cv::Vec3f& point : appearance.points) {
    if (IsKnown(point)) depths.push_back(point[2]);
  }
  if (depths.size() < 3) return {};
  return frame.pinhole->Lift(CenterOf(appearance.image_from_landmark), Median(std::move(depths)));
}

Landmark MakeLandmark(const Region& region, Appearance appearance, PlaceId place,
                      const Upkeep& upkeep) {
  FeatureCounts counts{};
  for (const SegmentationSet masks : appearance.segmentations) CountFeature(masks, counts);
  const bool adaptive = upkeep.context.options.weights.adaptive;
  Landmark landmark{.id = upkeep.learning.new_id(),
                    .place = place,
                    .seen_from = upkeep.whereabouts.place,
                    .weights = adaptive ? InitialWeights(counts) : EqualWeights(counts),
                    .added_by = std::string(upkeep.learning.robot),
                    .added_time = upkeep.learning.now,
                    .last_seen_time = upkeep.learning.now};
  PlaceIfUnknown(appearance.center, appearance.image_from_landmark, upkeep, landmark);
  if (landmark.position)
    appearance.looks_from_camera = upkeep.whereabouts.standpoint->map_from_camera;
  Looks looks{.appearances = {std::move(appearance)}};
  DrawShape(region, looks);
  landmark.looks = std::make_shared<const Looks>(std::move(looks));
  return landmark;
}

bool TryToAdd(const Region& region, int min_features, Upkeep& upkeep) {
  const LandmarkContext& context = upkeep.context;
  const MasksAt masks_at = [&](cv::Point2f pixel) { return region.MasksAt(pixel); };
  const std::vector<int> features = FeaturesOn(masks_at, context, upkeep.matches.motion);
  if (upkeep.options().selective &&
      (!HeldStill(region, upkeep) || LacksRange(region, context.frame))) {
    return false;
  }
  if (!IsDistinctive(features, std::min(min_features, upkeep.options().max_features), upkeep)) {
    return false;
  }

  Appearance appearance =
      MakeAppearance(features, masks_at, SquareOnto(region.box), context, upkeep.points);
  appearance.center = CenterOfAppearance(appearance, context.frame);
  const Scope& scope = upkeep.matches.scope;
  const Shard* shard = ShardFor(appearance.center, upkeep.whereabouts.place, scope, context);
  if (shard == nullptr || !MakeRoom(*shard, upkeep)) return false;

  Landmark landmark = MakeLandmark(region, std::move(appearance), shard->place, upkeep);
  upkeep.memory.encounters[landmark.id] = {.added = true, .recorded = true};
  upkeep.memory.cameras[context.frame.camera].tracks.push_back(
      {landmark.id, SquareOnto(region.box)});
  upkeep.draft.Add(std::move(landmark), MakeThumbnail(region, context.frame));
  // It is new only as long as no other robot has just added it to a shard that was searched.
  for (const auto& searched : scope.shards) upkeep.draft.DependOn(*searched);
  return true;
}

}  // namespace

void AddLandmarks(Upkeep& upkeep) {
  const LandmarkContext& context = upkeep.context;
  const UpkeepOptions& options = upkeep.options();
  const Demands demands = DemandsFor(upkeep);
  // Nothing is known to be new until the search has been round the whole scope.
  const int period = std::max(upkeep.matches.search.frames_to_cover, demands.period);
  if (upkeep.parked() || context.camera().frames % period != 0 ||
      std::ssize(context.features) < options.min_features) {
    return;
  }

  std::vector<cv::Rect2f> known = KnownBoxes(upkeep);
  if (!upkeep.attention) {
    upkeep.attention = options.max_overlap < 1 ? Attend(context, known) : Attend(context);
  }
  for (const Region& region : upkeep.attention->regions) {
    if (region.rank <= demands.max_rank && (!demands.whole || IsWhole(region)) &&
        region.box.area() <= options.max_area * context.frame.grey.total() &&
        CoveredShare(region.box, known) <= options.max_overlap &&
        TryToAdd(region, demands.min_features, upkeep)) {
      known.push_back(region.box);
    }
  }
}

}  // namespace wayfix
