#include "server/landmark/matching/review.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/median.h"
#include "server/landmark/affine.h"

namespace wayfix {
namespace {

bool HasWrongSize(const Sighting& sighting, const Pinhole& pinhole) {
  if (!IsKnown(sighting.center) || sighting.landmark->radius_m == 0) return false;
  // A slant shrinks it by up to a quarter, and a stereo camera's error grows with depth.
  const double depth_m = sighting.center[2];
  const double radius_m = RadiusOf(sighting.image_from_landmark, depth_m, pinhole);
  return std::abs(std::log(radius_m / sighting.landmark->radius_m)) > 0.22 + 0.015 * depth_m;
}

// The neighbours in the frame whose distances from a landmark are, and are not, as the map has
// them.
struct Links {
  std::vector<const Sighting*> kept;
  std::vector<const Sighting*> broken;
};

Links CheckLinks(const Sighting& sighting, const std::vector<Sighting>& sightings) {
  Links links;
  if (!IsKnown(sighting.center)) return links;
  for (const Neighbour& neighbour : sighting.landmark->neighbours) {
    const auto other = std::ranges::find(sightings, neighbour.id,
                                         [](const Sighting& each) { return each.landmark->id; });
    if (other == sightings.end() || !IsKnown(other->center) || neighbour.distance_m == 0) continue;
    // A stereo camera's error grows with the square of depth.
    const float depth = std::max(sighting.center[2], other->center[2]);
    const double tolerance_m = 0.2 + 0.03 * depth * depth;
    const double change_m = cv::norm(sighting.center - other->center) - neighbour.distance_m;
    (std::abs(change_m) <= tolerance_m ? links.kept : links.broken).push_back(&*other);
  }
  return links;
}

}  // namespace

bool ShowSameThing(const Sighting& a, const Sighting& b) {
  constexpr float kMinOverlap = 0.5F;  // Intersection over union.
  const cv::Rect2f first = BoxOf(a.image_from_landmark);
  const cv::Rect2f second = BoxOf(b.image_from_landmark);
  const float shared_area = (first & second).area();
  if (shared_area < kMinOverlap * (first.area() + second.area() - shared_area)) return false;
  // A chair before a shelf shares its box, but not its features.
  const auto shared = std::ranges::count_if(a.inliers, [&](const FeatureMatch& inlier) {
    return std::ranges::count(b.inliers, inlier.frame, &FeatureMatch::frame) > 0;
  });
  return 3 * shared >= std::min(std::ssize(a.inliers), std::ssize(b.inliers));
}

bool KeepsItsDistances(const Sighting& sighting, const std::vector<Sighting>& sightings) {
  const Links links = CheckLinks(sighting, sightings);
  return links.kept.size() >= 2 && links.broken.empty();
}

cv::Vec3f CenterOfSighting(const Sighting& sighting, const FramePoints& points,
                           const Features& features, const Pinhole& pinhole) {
  const Appearance& stored = sighting.matched();
  std::vector<float> depths;
  std::vector<float> carried;
  for (const FeatureMatch& inlier : sighting.inliers) {
    const float depth = points.At(features.keypoints[inlier.frame].position)[2];
    const cv::Vec3f& then = stored.points[inlier.stored];
    if (depth <= 0) continue;
    depths.push_back(depth);
    if (IsKnown(then)) carried.push_back(depth + stored.center[2] - then[2]);
  }
  // Each inlier's stored offset from the centre corrects its depth, so that the centre is the same
  // point whichever features have matched.
  if (IsKnown(stored.center)) depths = std::move(carried);
  if (depths.size() < 3) return {};
  return pinhole.Lift(CenterOf(sighting.image_from_landmark),
                      std::max(0.0F, Median(std::move(depths))));
}

void CheckRange(const Frame& frame, const Features& features, std::vector<Sighting>& sightings) {
  if (!HasPoints(frame)) return;
  for (Sighting& sighting : sightings) {
    sighting.center = CenterOfSighting(sighting, FramePoints(frame), features, *frame.pinhole);
  }
  std::erase_if(sightings,
                [&](const Sighting& each) { return HasWrongSize(each, *frame.pinhole); });
}

std::vector<Sighting> TakeDisplaced(std::vector<Sighting>& sightings) {
  std::vector<Links> links;
  links.reserve(sightings.size());
  for (const Sighting& sighting : sightings) links.push_back(CheckLinks(sighting, sightings));
  const auto is_steady = [&](const Sighting* sighting) {
    const Links& own = links[sighting - sightings.data()];
    return !own.kept.empty() && own.kept.size() >= own.broken.size();
  };
  std::vector<Sighting> displaced;
  std::vector<Sighting> in_place;
  for (std::size_t i = 0; i < sightings.size(); ++i) {
    const auto contradicting = std::ranges::count_if(links[i].broken, is_steady);
    const bool moved = contradicting >= 2 && contradicting > std::ssize(links[i].kept);
    (moved ? displaced : in_place).push_back(std::move(sightings[i]));
  }
  sightings = std::move(in_place);
  return displaced;
}

std::vector<Duplicate> TakeDuplicates(const Scope& scope, std::vector<Sighting>& sightings) {
  std::ranges::sort(sightings, {}, [&](const Sighting& sighting) {
    return std::pair(std::ranges::find(scope.shards, sighting.landmark->place, &Shard::place),
                     sighting.landmark->id);
  });
  std::vector<Duplicate> duplicates;
  std::vector<Sighting> kept;
  for (Sighting& sighting : sightings) {
    const auto original = std::ranges::find_if(kept, [&](const Sighting& each) {
      return !each.landmark->named() && !sighting.landmark->named() &&
             ShowSameThing(each, sighting);
    });
    if (original == kept.end()) {
      kept.push_back(std::move(sighting));
    } else {
      duplicates.push_back({std::move(sighting), original->landmark->id});
    }
  }
  sightings = std::move(kept);
  return duplicates;
}

}  // namespace wayfix
