#include <algorithm>
#include <utility>

#include "server/geometry/depth_lookup.h"
#include "server/landmark/affine.h"
#include "server/landmark/depth.h"
#include "server/landmark/upkeep/appearance.h"
#include "server/landmark/upkeep/placing.h"
#include "server/landmark/upkeep/tie.h"

namespace wayfix {
namespace {

// Where a new appearance would go: a free slot, or that of one unused for `stale_passes`. The
// first stays for good, since the others are tied to it.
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

// A sure sighting calls for a new appearance if most features have changed with the angle or the
// light, if the viewpoint is near the limit of what the appearances can match, or if this frame can
// give the landmark its first points in the map.
bool WantsAppearance(const Sighting& sighting, bool gives_map_points, const Upkeep& upkeep) {
  constexpr int kMinInliers = 8;
  constexpr float kFarViewpoint = 1.5F;  // Verification accepts a slant of up to 1.8.
  const auto inliers = std::ssize(sighting.inliers);
  if (inliers < kMinInliers ||
      VisibleShare(sighting.image_from_landmark, upkeep.context.frame.grey.size()) < 0.9F) {
    return false;
  }
  const auto has_map_points = [](const Appearance& each) {
    return each.looks_from_camera && IsKnown(each.center);
  };
  const auto is_from_here = [&](const Appearance& each) {
    return ViewpointChange(sighting.image_from_landmark, each) < kFarViewpoint;
  };
  return sighting.LooksChanged() ||
         std::ranges::none_of(sighting.landmark->looks->appearances, is_from_here) ||
         (gives_map_points &&
          std::ranges::none_of(sighting.landmark->looks->appearances, has_map_points));
}

// A poor match may also mean that something stands before the landmark or is taking its place, and
// that must not become part of it. So its masks are cut to the span of the ties and, with range, to
// their depths. New features within that are taken only if a new viewpoint accounts for them.
MasksAt TiedShape(const Sighting& sighting, const std::vector<cv::Point2f>& ties,
                  const Frame& frame) {
  constexpr float kMargin = 0.25F;  // Of half the landmark's side.
  constexpr float kNearestShare = 0.92F;
  constexpr float kMinViewpointChange = 1.1F;
  constexpr float kSameSpotPx = 3;
  const Looks& looks = *sighting.landmark->looks;
  const Affine landmark_from_image = sighting.image_from_landmark.inv();
  cv::Rect2f span;
  std::vector<float> depths;
  for (const cv::Point2f& pixel : ties) {
    span |= cv::Rect2f(Apply(landmark_from_image, pixel) - cv::Point2f(kMargin, kMargin),
                       cv::Size2f(2 * kMargin, 2 * kMargin));
    if (const auto depth = DepthAt(frame.depth_m, pixel)) depths.push_back(*depth);
  }
  std::ranges::sort(depths);
  const float nearest = depths.empty() ? 0 : kNearestShare * depths[depths.size() / 4];
  const bool new_viewpoint = ViewpointChange(sighting.image_from_landmark,
                                             looks.appearances.front()) >= kMinViewpointChange;
  return [=, shape = ShapeIn(looks, sighting.image_from_landmark),
          depth_m = frame.depth_m](cv::Point2f pixel) -> SegmentationSet {
    const auto is_here = [&](cv::Point2f tie) { return cv::norm(tie - pixel) <= kSameSpotPx; };
    if (!span.contains(Apply(landmark_from_image, pixel)) ||
        (!new_viewpoint && std::ranges::none_of(ties, is_here))) {
      return 0;
    }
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
  const Frame& frame = upkeep.context.frame;
  const MasksAt masks_at = TiedShape(sighting, TieToOriginal(sighting, frame), frame);
  const std::vector<int> features = FeaturesOn(masks_at, upkeep.context, upkeep.matches.motion);
  if (std::ssize(features) < upkeep.options().min_features) return;
  Appearance appearance = MakeAppearance(features, masks_at, sighting.image_from_landmark, frame,
                                         upkeep.context.features, upkeep.points);
  appearance.center = sighting.center;
  appearance.looks_from_camera = looks_from_camera;
  PutAppearance(std::move(appearance), *slot, landmark);
}

// Gives an unplaced landmark the shard of its place, unless that is full.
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

// Merges the duplicate into `landmark`, which `original` is a sighting of.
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
  // The duplicate was added because the original failed from there. So its first appearance must
  // get in, or it would be added again.
  const std::optional<int> slot = SlotForAppearance(landmark, max_appearances, 0);
  if (!slot) return;
  Appearance appearance = duplicate.landmark->looks->appearances.front();
  appearance.image_from_landmark = appearance.image_from_landmark *
                                   duplicate.image_from_landmark.inv() *
                                   original.image_from_landmark;
  std::optional<Rigid3>& pose = appearance.looks_from_camera;
  pose = pose && looks_from_duplicate ? std::optional(*looks_from_duplicate * *pose) : std::nullopt;
  PutAppearance(std::move(appearance), *slot, landmark);
}

}  // namespace

void RecordSightings(Upkeep& upkeep) {
  for (const Sighting& sighting : upkeep.sightings) {
    Encounter& encounter = upkeep.memory.encounters[sighting.landmark->id];
    if (upkeep.parked() && encounter.recorded) continue;
    Landmark& landmark = upkeep.draft.Edit(*sighting.landmark);
    if (!std::exchange(encounter.recorded, true)) ++landmark.passes;
    ++landmark.sightings;
    landmark.persistence.See(upkeep.learning.now);
    landmark.condition = Landmark::Condition::kPresent;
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
        !MayMerge(*duplicate.landmark, *original->landmark) ||
        TieToOriginal(*original, upkeep.context.frame).empty() ||
        TieToOriginal(duplicate, upkeep.context.frame).empty()) {
      continue;
    }
    Absorb(duplicate, *original, upkeep.options().max_appearances,
           upkeep.draft.Edit(*original->landmark));
    upkeep.draft.Retire(*duplicate.landmark, ForgottenLandmark::Reason::kMerged, original_id);
  }
}

}  // namespace wayfix
