#include <algorithm>
#include <utility>

#include "server/landmark/affine.h"
#include "server/landmark/depth.h"
#include "server/landmark/upkeep/upkeep.h"

namespace wayfix {
namespace {

constexpr std::size_t kMaxNeighbours = 10;
constexpr std::size_t kMaxNewNeighbours = 5;

// A landmark that is clearly seen in this frame.
struct Placement {
  LandmarkId id;
  Affine image_from_landmark;
  cv::Vec3f center;
  Landmark* written = nullptr;  // Null if this frame leaves its record alone.
};

std::vector<Placement> Placements(Upkeep& upkeep) {
  // A changed distance gets a landmark forgotten, so only range may measure one.
  const auto by_range = [&](const cv::Vec3f& center) {
    return HasPoints(upkeep.context.frame) ? center : cv::Vec3f();
  };
  std::vector<Placement> placements;
  for (const Sighting& sighting : upkeep.sightings) {
    const Landmark& landmark = *sighting.landmark;
    if (std::ssize(sighting.inliers) < upkeep.context.options.matching.min_inliers ||
        upkeep.memory.encounters[landmark.id].moved_s > 0) {
      continue;
    }
    placements.push_back(
        {landmark.id, sighting.image_from_landmark, by_range(sighting.center),
         upkeep.draft.IsEdited(landmark.id) ? &upkeep.draft.Edit(landmark) : nullptr});
  }
  for (auto& [landmark, thumbnail] : upkeep.draft.additions()) {
    const Appearance& first = landmark.looks->appearances.front();
    placements.push_back(
        {landmark.id, first.image_from_landmark, by_range(first.center), &landmark});
  }
  return placements;
}

// The closest of `others` come first, then the neighbours that it had before.
void Link(const Placement& own, std::vector<Placement> others) {
  std::erase_if(others, [&](const Placement& other) { return other.id == own.id; });
  std::ranges::stable_sort(others, {}, [&](const Placement& other) {
    return cv::norm(CenterOf(other.image_from_landmark) - CenterOf(own.image_from_landmark));
  });
  others.resize(std::min(others.size(), kMaxNewNeighbours));

  std::vector<Neighbour> neighbours;
  neighbours.reserve(kMaxNeighbours);
  for (const Placement& other : others) {
    const bool ranged = IsKnown(own.center) && IsKnown(other.center);
    neighbours.push_back({other.id, other.image_from_landmark.inv() * own.image_from_landmark,
                          ranged ? static_cast<float>(cv::norm(own.center - other.center)) : 0});
  }
  for (const Neighbour& before : own.written->neighbours) {
    const auto again = std::ranges::find(neighbours, before.id, &Neighbour::id);
    if (again == neighbours.end()) {
      if (neighbours.size() < kMaxNeighbours) neighbours.push_back(before);
    } else if (before.distance_m > 0) {
      // Distances are kept as first measured, or a thing moved bit by bit would never show it.
      again->distance_m = before.distance_m;
    }
  }
  own.written->neighbours = std::move(neighbours);
}

}  // namespace

void LinkNeighbours(Upkeep& upkeep) {
  if (!upkeep.context.options.matching.top_down) return;
  const std::vector<Placement> placements = Placements(upkeep);
  for (const Placement& placement : placements) {
    if (placement.written != nullptr) Link(placement, placements);
  }
}

}  // namespace wayfix
