#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <tuple>
#include <utility>

#include "server/landmark/affine.h"
#include "server/landmark/depth.h"
#include "server/landmark/upkeep/appearance.h"
#include "server/landmark/upkeep/merit.h"
#include "server/landmark/upkeep/placing.h"

namespace wayfix {
namespace {

// How well earlier passes serve the view, from 0 to 1: the chance that one of the landmarks lately
// in it will be there next time. For a landmark seen on n passes, that is its persistence times
// n / (n + 1). Where one has just been forgotten, the view has changed and counts
// as new.
double ServedShare(const Upkeep& upkeep) {
  constexpr double kLatelyS = 1;  // Someone who blocks the view does not make it a new one.
  double unserved = 1;
  for (const auto& [id, encounter] : upkeep.memory.encounters) {
    if (encounter.added || encounter.idle_s > kLatelyS) continue;
    if (encounter.forgotten) return 0;
    if (const Landmark* landmark = upkeep.matches.scope.Find(id)) {
      unserved *= 1 - std::exp(landmark->persistence.LogProbabilityAt(upkeep.learning.now)) *
                          landmark->passes / (landmark->passes + 1.0);
    }
  }
  return 1 - unserved;
}

// The number of frames from one run of attention to the next. It is the dearest step of the stage,
// and a view that earlier passes serve well has been through it many times. Powers of two keep the
// runs evenly spaced while the share changes.
int AttentionPeriod(double served) {
  constexpr double kLongest = 16;
  if (served < 0.5) return 1;
  return static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(2 / std::max(1 - served, 2 / kLongest))));
}

// The boxes of the landmarks that are in the frame, or should be.
std::vector<cv::Rect2f> KnownBoxes(const Upkeep& upkeep) {
  std::vector<cv::Rect2f> boxes;
  const LandmarkSearch& search = upkeep.matches.search;
  boxes.reserve(search.sightings.size());
  for (const Sighting& each : search.sightings) boxes.push_back(BoxOf(each.image_from_landmark));
  for (const Sighting& each : upkeep.displaced) boxes.push_back(BoxOf(each.image_from_landmark));
  for (const Absence& each : search.absences) {
    // Whatever has taken the place of a lost named landmark may be learned.
    if (each.landmark->condition != Landmark::Condition::kPresent) continue;
    boxes.push_back(BoxOf(each.image_from_landmark));
  }
  return boxes;
}

double CoveredShare(const cv::Rect2f& box, const std::vector<cv::Rect2f>& known) {
  double covered = 0;
  for (const cv::Rect2f& other : known) covered += (box & other).area();
  return std::min(1.0, covered / box.area());
}

// The share of the region's features that lie in known boxes.
double CoveredShare(const Region& region, const std::vector<cv::Rect2f>& known,
                    const Features& features) {
  int own = 0;
  int covered = 0;
  for (const Keypoint& keypoint : features.keypoints) {
    if (region.MasksAt(keypoint.position) == 0) continue;
    ++own;
    covered += std::ranges::any_of(
                   known, [&](const cv::Rect2f& box) { return box.contains(keypoint.position); })
                   ? 1
                   : 0;
  }
  return static_cast<double>(covered) / std::max(own, 1);
}

// The rule of §3.1.4: enough strong features.
bool IsDistinctive(const std::vector<int>& chosen, const Upkeep& upkeep) {
  const UpkeepOptions& options = upkeep.options();
  return std::ranges::count_if(chosen, [&](int i) {
           return upkeep.context.features.keypoints[i].strength >= options.min_strength;
         }) >= std::min(options.min_features, options.max_features);
}

// The landmark with the least product of passes and persistence, and then the fewest sightings. It
// is never a named one, or one that is in this frame.
const Landmark* LeastUseful(const Shard& shard, const Upkeep& upkeep) {
  const auto usefulness = [&](const Landmark& landmark) {
    return std::tuple(
        landmark.passes * std::exp(landmark.persistence.LogProbabilityAt(upkeep.learning.now)),
        landmark.sightings);
  };
  const Landmark* least = nullptr;
  for (const Landmark& landmark : shard.landmarks) {
    if ((least == nullptr || usefulness(landmark) < usefulness(*least)) && !landmark.named() &&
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
                    .persistence = {.last_seen_time = upkeep.learning.now}};
  PlaceIfUnknown(appearance.center, appearance.image_from_landmark, upkeep, landmark);
  if (landmark.position) {
    appearance.looks_from_camera = upkeep.whereabouts.standpoint->map_from_camera;
  }
  Looks looks{.appearances = {std::move(appearance)}};
  DrawShape(region, looks);
  landmark.looks = std::make_shared<const Looks>(std::move(looks));
  return landmark;
}

bool TryToAdd(const Region& region, Upkeep& upkeep) {
  const LandmarkContext& context = upkeep.context;
  const MasksAt masks_at = [&](cv::Point2f pixel) { return region.MasksAt(pixel); };
  const std::vector<int> features = FeaturesOn(masks_at, context, upkeep.matches.motion);
  if (!upkeep.options().selective && !IsDistinctive(features, upkeep)) return false;

  Appearance appearance = MakeAppearance(features, masks_at, SquareOnto(region.box), context.frame,
                                         context.features, upkeep.points);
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
  // With noise, every marginal region passes a fixed bar in the end. So the better a view is
  // served, the more merit a new landmark needs, and their number levels off.
  constexpr double kServedDemand = 2.5;
  const double served = options.selective ? ServedShare(upkeep) : 0;
  const double wanted =
      std::min(options.min_features, options.max_features) * std::lerp(1.0, kServedDemand, served);
  // Nothing is known to be new until the search has covered the whole scope.
  const int period = std::max(upkeep.matches.search.frames_to_cover, AttentionPeriod(served));
  const auto strong = std::ranges::count_if(context.features.keypoints, [&](const Keypoint& each) {
    return each.strength >= options.min_strength;
  });
  if (upkeep.parked() || context.camera().frames % period != 0 || strong < wanted) return;

  std::vector<cv::Rect2f> known = KnownBoxes(upkeep);
  if (!upkeep.attention) {
    upkeep.attention = options.max_overlap < 1 ? Attend(context, known) : Attend(context);
  }
  const auto has_room = [&](const Region& region) {
    return region.box.area() <= options.max_area * context.frame.grey.total() &&
           CoveredShare(region.box, known) <= options.max_overlap &&
           CoveredShare(region, known, context.features) <= options.max_overlap;
  };
  std::vector<Appraisal> appraisals;
  for (const Region& region : upkeep.attention->regions) {
    appraisals.push_back(options.selective ? Appraise(region, wanted, upkeep)
                                           : Appraisal{region, wanted});
  }
  std::ranges::stable_sort(appraisals, std::greater{}, &Appraisal::merit);
  for (const auto& [region, merit] : appraisals) {
    if (merit >= wanted && has_room(region) && TryToAdd(region, upkeep)) {
      known.push_back(region.box);
    }
  }
}

}  // namespace wayfix
