#include <algorithm>
#include <array>
#include <tuple>

#include "server/landmark/affine.h"
#include "server/landmark/upkeep/upkeep.h"

namespace wayfix {
namespace {

// Whether the sighting is at the landmark's position. None if this frame cannot tell.
std::optional<bool> IsAtPosition(const Sighting& sighting,
                                 const std::optional<Rigid3>& map_from_camera, const Frame& frame) {
  const std::optional<cv::Vec3d>& position = sighting.landmark->position;
  if (!map_from_camera || !position || !frame.pinhole) return std::nullopt;
  return AccountsFor(*map_from_camera, *position, sighting, *frame.pinhole);
}

// A robot's own pose may be wrong, so it can clear a landmark but not accuse one. A landmark that
// was found to have moved stays so until a frame shows it back in its place.
bool IsAstray(const Sighting& sighting, const Upkeep& upkeep) {
  const Frame& frame = upkeep.context.frame;
  if (const auto verified =
          IsAtPosition(sighting, upkeep.learning.verified_map_from_camera, frame)) {
    return !*verified;
  }
  if (sighting.landmark->condition != Landmark::Condition::kMoved) return false;
  const std::optional<Standpoint>& standpoint = upkeep.whereabouts.standpoint;
  const auto sent =
      standpoint ? IsAtPosition(sighting, standpoint->map_from_camera, frame) : std::nullopt;
  return !sent.value_or(KeepsItsDistances(sighting, upkeep.matches.search.sightings));
}

// Where its square would lie, taken as facing the camera of an appearance that has points.
std::optional<Affine> Project(const Landmark& landmark, const Rigid3& map_from_camera,
                              const Pinhole& pinhole) {
  const auto& appearances = landmark.looks->appearances;
  const auto posed = std::ranges::find_if(appearances, [](const Appearance& each) {
    return each.looks_from_camera && IsKnown(each.center);
  });
  if (posed == appearances.end() || landmark.radius_m == 0) return std::nullopt;
  const Rigid3 now_from_then =
      map_from_camera.Inverse() * landmark.map_from_looks * *posed->looks_from_camera;
  const Affine& square = posed->image_from_landmark;
  const float metres_per_px = landmark.radius_m / ScaleOf(square);
  const std::array<cv::Point2f, 3> corners = {{{0, 0}, {1, 0}, {0, 1}}};
  std::array<cv::Point2f, 3> pixels;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const cv::Point2f offset = (Apply(square, corners[i]) - CenterOf(square)) * metres_per_px;
    const cv::Vec3d point =
        now_from_then * cv::Vec3d(posed->center + cv::Vec3f(offset.x, offset.y, 0));
    if (point[2] < landmark.radius_m) return std::nullopt;
    pixels[i] = pinhole.Project(point);
  }
  const cv::Point2f across = pixels[1] - pixels[0];
  const cv::Point2f down = pixels[2] - pixels[0];
  if (across.cross(down) <= 0) return std::nullopt;  // Seen from behind.
  return Affine(across.x, down.x, pixels[0].x, across.y, down.y, pixels[0].y, 0, 0, 1);
}

}  // namespace

void ReviewNamed(Upkeep& upkeep) {
  struct Claim {
    Sighting sighting;
    bool astray = false;
  };
  const auto is_named = [](const Sighting& sighting) { return sighting.landmark->named(); };
  std::vector<Claim> claims;
  for (const Sighting& sighting : upkeep.sightings) {
    if (is_named(sighting)) claims.push_back({sighting, IsAstray(sighting, upkeep)});
  }
  for (const Sighting& sighting : upkeep.displaced) {
    if (is_named(sighting)) claims.push_back({sighting, true});
  }
  std::erase_if(upkeep.sightings, is_named);
  std::erase_if(upkeep.displaced, is_named);

  // Two docks look alike. The one that belongs here wins, and then the better match.
  std::ranges::stable_sort(claims, {}, [&](const Claim& claim) {
    return std::tuple(claim.astray, claim.sighting.landmark->place != upkeep.learning.place.place,
                      -std::ssize(claim.sighting.inliers));
  });
  for (auto claim = claims.begin(); claim != claims.end(); ++claim) {
    const bool taken = std::any_of(claims.begin(), claim, [&](const Claim& better) {
      return ShowSameThing(better.sighting, claim->sighting);
    });
    if (!taken) (claim->astray ? upkeep.displaced : upkeep.sightings).push_back(claim->sighting);
  }
}

void ExpectNamed(Upkeep& upkeep) {
  const std::optional<Rigid3>& pose = upkeep.learning.verified_map_from_camera;
  const Frame& frame = upkeep.context.frame;
  if (!pose || !frame.pinhole || !upkeep.context.options.matching.top_down) return;
  for (const auto& shard : upkeep.matches.scope.shards) {
    for (const Landmark& landmark : shard->landmarks) {
      if (!landmark.named() ||
          std::ranges::count(upkeep.sightings, &landmark, &Sighting::landmark) > 0 ||
          std::ranges::count(upkeep.displaced, &landmark, &Sighting::landmark) > 0) {
        continue;
      }
      const std::optional<Affine> where = Project(landmark, *pose, *frame.pinhole);
      if (!where || VisibleShare(*where, frame.grey.size()) < kMinVisibleShare) continue;
      std::erase_if(upkeep.absences,
                    [&](const Absence& each) { return each.landmark == &landmark; });
      // The pose's inliers vouch for the picture, as a neighbour's would.
      upkeep.absences.push_back(
          {.landmark = &landmark,
           .image_from_landmark = *where,
           .neighbour_inliers = static_cast<int>(upkeep.learning.verified_points.size())});
    }
  }
}

}  // namespace wayfix
