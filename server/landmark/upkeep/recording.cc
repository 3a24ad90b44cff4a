#include <algorithm>
#include <utility>

#include "server/geometry/depth_lookup.h"
#include "server/landmark/affine.h"
#include "server/landmark/depth.h"
#include "server/landmark/upkeep/appearance.h"
#include "server/landmark/upkeep/placing.h"

namespace wayfix {
namespace {

// Where a new appearance would go: a free slot, or that of one unused for `stale_passes`. The
// first stays for good, so that the landmark cannot drift onto something else.
std::optional<int> SlotForAppearance(const Landmark& landmark, int max_appearances,
                                     std::uint32_t stale_passes) {
  const int count = static_cast<int>(landmark.looks->appearances.size());
  if (count < max_appearances) return count;
  if (count == 1) return std::nullopt;
  const auto* const first = landmark.appearance_passes.data();
  const auto* const stalest = std::min_element(first + 1, first + count);
  if (landmark.passes < *stalest + stale_passes) return std::nullopt;
  return static_cast<int>(stalest - first);
}

void PutAppearance(Appearance appearance, int slot, Landmark& landmark) {
  Looks looks = *landmark.looks;
  if (slot == std::ssize(looks.appearances)) looks.appearances.emplace_back();
  looks.appearances[slot] = std::move(appearance);
  landmark.looks = std::make_shared<const Looks>(std::move(looks));
  landmark.appearance_passes[slot] = landmark.passes;
}

// When the match is still sure, but most features have changed with the angle or the light; or
// when this frame can give the landmark its first points in the map.
bool WantsAppearance(const Sighting& sighting, bool gives_map_points, const Upkeep& upkeep) {
  constexpr int kMinInliers = 8;
  constexpr double kChangedShare = 0.3;
  const auto inliers = std::ssize(sighting.inliers);
  if (inliers < kMinInliers ||
      VisibleShare(sighting.image_from_landmark, upkeep.context.frame.grey.size()) < 0.9F) {
    return false;
  }
  const auto has_map_points = [](const Appearance& each) {
    return each.looks_from_camera && IsKnown(each.center);
  };
  return inliers < kChangedShare * sighting.matched().features.size() ||
         (gives_map_points &&
          std::ranges::none_of(sighting.landmark->looks->appearances, has_map_points));
}

// A poor match may also mean that something stands before the landmark, and that must not become
// part of it. So its masks are cut to the span of the inliers and, with range, to their depths.
MasksAt UnhiddenShape(const Sighting& sighting, const LandmarkContext& context) {
  constexpr float kMargin = 0.25F;  // Of half the landmark's side.
  constexpr float kNearestShare = 0.92F;
  const Affine landmark_from_image = sighting.image_from_landmark.inv();
  cv::Rect2f span;
  std::vector<float> depths;
  for (const FeatureMatch& inlier : sighting.inliers) {
    const cv::Point2f pixel = context.features.keypoints[inlier.frame].position;
    span |= cv::Rect2f(Apply(landmark_from_image, pixel) - cv::Point2f(kMargin, kMargin),
                       cv::Size2f(2 * kMargin, 2 * kMargin));
    if (const auto depth = DepthAt(context.frame.depth_m, pixel)) depths.push_back(*depth);
  }
  std::ranges::sort(depths);
  const float nearest = depths.empty() ? 0 : kNearestShare * depths[depths.size() / 4];
  return [=, shape = ShapeIn(*sighting.landmark->looks, sighting.image_from_landmark),
          depth_m = context.frame.depth_m](cv::Point2f pixel) -> SegmentationSet {
    if (!span.contains(Apply(landmark_from_image, pixel))) return 0;
    return DepthAt(depth_m, pixel).value_or(nearest) < nearest ? 0 : shape(pixel);
  };
}

void LearnAppearance(const Sighting& sighting, const Upkeep& upkeep, Landmark& landmark) {
  constexpr std::uint32_t kStalePasses = 10;
  const std::optional<int> slot =
      SlotForAppearance(landmark, upkeep.options().max_appearances, kStalePasses);
  if (!slot) return;
  const std::optional<Rigid3> looks_from_camera = Register(sighting, upkeep, landmark);
  if (!WantsAppearance(sighting, looks_from_camera.has_value(), upkeep)) return;
  const MasksAt masks_at = UnhiddenShape(sighting, upkeep.context);
  const std::vector<int> features = FeaturesOn(masks_at, upkeep.context, upkeep.matches.motion);
  if (std::ssize(features) < upkeep.options().min_features) return;
  Appearance appearance = MakeAppearance(features, masks_at, sighting.image_from_landmark,
                                         upkeep.context, upkeep.points);
  appearance.center = sighting.center;
  appearance.looks_from_camera = looks_from_camera;
  PutAppearance(std::move(appearance), *slot, landmark);
}

// A move never evicts.
void MoveOutOfUnplaced(const Sighting& sighting, Upkeep& upkeep, Landmark& landmark) {
  if (landmark.place != kUnplaced || upkeep.whereabouts.place == kUnplaced) return;
  const Shard* shard =
      ShardFor(sighting.center, upkeep.whereabouts.place, upkeep.matches.scope, upkeep.context);
  if (shard == nullptr || upkeep.draft.SizeOf(*shard) >= upkeep.learning.shard_capacity) return;
  upkeep.draft.DependOn(*shard);
  landmark.place = shard->place;
  landmark.seen_from = upkeep.whereabouts.place;
  upkeep.memory.encounters[landmark.id].added = true;
}

void LearnWeights(const Sighting& sighting, const LandmarkContext& context, Landmark& landmark) {
  if (!context.options.weights.adaptive) return;
  const SegmentationSet offered =
      sighting.tried & OfferedSegmentations(context.frame, context.options.segmentation);
  landmark.weights = UpdateWeights(landmark.weights, sighting.inliers_by_segmentation, offered,
                                   context.options.weights.alpha);
  CountIdleSightings(landmark);
}

// Look-alikes in two places are two things, unless their positions say otherwise.
bool MayMerge(const Landmark& duplicate, const Landmark& original) {
  constexpr double kMaxApartM = 0.5;
  if (duplicate.position && original.position) {
    return cv::norm(*duplicate.position - *original.position) <= kMaxApartM;
  }
  return duplicate.place == original.place || duplicate.place == kUnplaced;
}

void Absorb(const Sighting& duplicate, const Sighting& original, int max_appearances,
            Landmark& landmark) {
  landmark.sightings += duplicate.landmark->sightings;
  landmark.passes = std::max(landmark.passes, duplicate.landmark->passes);
  // Deleting the later robot's additions must not take away what the map had before.
  if (duplicate.landmark->added_time < landmark.added_time) {
    landmark.added_by = duplicate.landmark->added_by;
    landmark.added_time = duplicate.landmark->added_time;
  }
  const std::optional<Rigid3> looks_from_duplicate =
      RegisterDuplicate(duplicate, original, landmark);
  const Affine duplicate_from_original =
      duplicate.image_from_landmark.inv() * original.image_from_landmark;
  // The duplicate was added because the original failed from there. So its first appearance must
  // get in, or it would be added again.
  std::uint32_t stale_passes = 0;
  for (Appearance appearance : duplicate.landmark->looks->appearances) {
    const std::optional<int> slot =
        SlotForAppearance(landmark, max_appearances, std::exchange(stale_passes, 1));
    if (!slot) break;
    appearance.image_from_landmark = appearance.image_from_landmark * duplicate_from_original;
    std::optional<Rigid3>& pose = appearance.looks_from_camera;
    pose =
        pose && looks_from_duplicate ? std::optional(*looks_from_duplicate * *pose) : std::nullopt;
    PutAppearance(std::move(appearance), *slot, landmark);
  }
}

}  // namespace

void RecordSightings(Upkeep& upkeep) {
  for (const Sighting& sighting : upkeep.sightings) {
    Encounter& encounter = upkeep.memory.encounters[sighting.landmark->id];
    if (upkeep.parked() && encounter.recorded) continue;
    Landmark& landmark = upkeep.draft.Edit(*sighting.landmark);
    if (!std::exchange(encounter.recorded, true)) ++landmark.passes;
    ++landmark.sightings;
    landmark.missed_passes = 0;
    landmark.last_seen_time = upkeep.learning.now;
    landmark.appearance_passes[sighting.appearance] = landmark.passes;
    LearnWeights(sighting, upkeep.context, landmark);
    if (!upkeep.whereabouts.certain()) continue;
    PlaceIfUnknown(sighting.center, sighting.image_from_landmark, upkeep, landmark);
    ConfirmByViews(sighting, upkeep, landmark);
    if (!upkeep.parked()) LearnAppearance(sighting, upkeep, landmark);
    MoveOutOfUnplaced(sighting, upkeep, landmark);
  }
}

void MergeDuplicates(Upkeep& upkeep) {
  constexpr std::size_t kMinInliers = 10;  // A merge cannot be undone.
  for (const auto& [duplicate, original_id] : upkeep.matches.duplicates) {
    const auto original = std::ranges::find(upkeep.sightings, original_id,
                                            [](const Sighting& each) { return each.landmark->id; });
    if (original == upkeep.sightings.end() ||
        std::min(duplicate.inliers.size(), original->inliers.size()) < kMinInliers ||
        !MayMerge(*duplicate.landmark, *original->landmark)) {
      continue;
    }
    Absorb(duplicate, *original, upkeep.options().max_appearances,
           upkeep.draft.Edit(*original->landmark));
    upkeep.draft.Retire(*duplicate.landmark, ForgottenLandmark::Reason::kMerged, original_id);
  }
}

}  // namespace wayfix
