#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "server/landmark/affine.h"
#include "server/landmark/upkeep/upkeep.h"

namespace wayfix {
namespace {

// The angle between the sighting and the landmark's position, as a chord of the unit sphere. It is
// 2, the most, if either the verified pose or the position is unknown.
double BearingError(const Sighting& sighting, const Upkeep& upkeep) {
  const std::optional<Rigid3>& pose = upkeep.learning.verified_map_from_camera;
  const std::optional<Pinhole>& pinhole = upkeep.context.frame.pinhole;
  if (!pose || !pinhole || !sighting.landmark->position) return 2;
  return cv::norm(cv::normalize(pose->Inverse() * *sighting.landmark->position) -
                  cv::normalize(pinhole->Lift(CenterOf(sighting.image_from_landmark), 1)));
}

// Whether the sighting is at the landmark's position. None if this frame cannot tell.
std::optional<bool> IsAtPosition(const Sighting& sighting,
                                 const std::optional<Rigid3>& map_from_camera, const Frame& frame) {
  const std::optional<cv::Vec3d>& position = sighting.landmark->position;
  if (!map_from_camera || !position || !frame.pinhole) return std::nullopt;
  return AccountsFor(*map_from_camera, *position, sighting, *frame.pinhole);
}

// Only a verified pose can show that a landmark has moved, since a robot's own may be wrong. Once
// it has moved, either pose, or its distances from its neighbours, can show that it is back.
bool IsDisplaced(const Sighting& sighting, const Upkeep& upkeep) {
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

// Where a camera at this pose would see the landmark's square, which is taken to face the camera of
// its first appearance that has a place in the map.
std::optional<Affine> Project(const Landmark& landmark, const Rigid3& map_from_camera,
                              const Pinhole& pinhole) {
  const auto& appearances = landmark.looks->appearances;
  const auto posed = std::ranges::find_if(appearances, [](const Appearance& each) {
    return each.looks_from_camera && IsKnown(each.center);
  });
  if (posed == appearances.end()) return std::nullopt;
  const Rigid3 now_from_then =
      map_from_camera.Inverse() * landmark.map_from_looks * *posed->looks_from_camera;
  const Affine& square = posed->image_from_landmark;
  // Without a measured size, that camera is taken to have had this one's focal length.
  const float metres_per_px = landmark.radius_m > 0
                                  ? landmark.radius_m / ScaleOf(square)
                                  : posed->center[2] / static_cast<float>(pinhole.fx);
  const std::array<cv::Point2f, 3> corners = {{{0, 0}, {1, 0}, {0, 1}}};
  std::array<cv::Point2f, 3> pixels;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const cv::Point2f offset = (Apply(square, corners[i]) - CenterOf(square)) * metres_per_px;
    const cv::Vec3d point =
        now_from_then * cv::Vec3d(posed->center + cv::Vec3f(offset.x, offset.y, 0));
    if (point[2] < metres_per_px * ScaleOf(square)) return std::nullopt;
    pixels[i] = pinhole.Project(point);
  }
  const cv::Point2f across = pixels[1] - pixels[0];
  const cv::Point2f down = pixels[2] - pixels[0];
  if (across.cross(down) <= 0) return std::nullopt;  // Seen from behind.
  return Affine(across.x, down.x, pixels[0].x, across.y, down.y, pixels[0].y, 0, 0, 1);
}

void SeekAtPosition(const Landmark& landmark, Upkeep& upkeep) {
  const LandmarkContext& context = upkeep.context;
  const Frame& frame = context.frame;
  const std::optional<Affine> expected =
      Project(landmark, *upkeep.learning.verified_map_from_camera, *frame.pinhole);
  if (!expected || VisibleShare(*expected, frame.grey.size()) < kMinVisibleShare) return;
  const auto is_its = [&](const auto& each) { return each.landmark == &landmark; };
  const auto is_there = [&](const Sighting& each) {
    return is_its(each) && BoxOf(*expected).contains(CenterOf(each.image_from_landmark));
  };
  if (std::ranges::any_of(upkeep.sightings, is_there)) return;

  const Verifier verifier(upkeep.index, context.options.matching);
  std::vector<Sighting> found;
  if (auto near = verifier.FindNear(landmark, *expected, {})) found.push_back(*std::move(near));
  CheckRange(frame, context.features, found);
  std::erase_if(upkeep.absences, is_its);
  if (!found.empty()) {
    std::erase_if(upkeep.sightings, is_its);
    std::erase_if(upkeep.displaced, is_its);
    upkeep.sightings.push_back(std::move(found.front()));
  } else {
    // The pose's inliers show that the picture is clear, as a neighbour's would.
    upkeep.absences.push_back(
        {.landmark = &landmark,
         .image_from_landmark = *expected,
         .neighbour_inliers = static_cast<int>(upkeep.learning.verified_points.size())});
  }
}

}  // namespace

void ReviewNamed(Upkeep& upkeep) {
  struct Named {
    Sighting sighting;
    bool displaced = false;
  };
  const auto is_named = [](const Sighting& sighting) { return sighting.landmark->named(); };
  std::vector<Named> all;
  for (const Sighting& sighting : upkeep.sightings) {
    if (is_named(sighting)) all.push_back({sighting, IsDisplaced(sighting, upkeep)});
  }
  for (const Sighting& sighting : upkeep.displaced) {
    if (is_named(sighting)) all.push_back({sighting, true});
  }
  std::erase_if(upkeep.sightings, is_named);
  std::erase_if(upkeep.displaced, is_named);

  // Identical docks match each other. A thing gets the name of the landmark that the pose puts
  // nearest to it. Without a pose, that of the frame's place comes first, and then the best match.
  std::ranges::stable_sort(all, {}, [&](const Named& each) {
    return std::tuple(each.displaced, BearingError(each.sighting, upkeep),
                      each.sighting.landmark->place != upkeep.learning.place.place,
                      -std::ssize(each.sighting.inliers));
  });
  for (auto each = all.begin(); each != all.end(); ++each) {
    const Sighting& sighting = each->sighting;
    const auto has_named_it = [&](const Named& better) {
      return ShowSameThing(better.sighting, sighting);
    };
    if (std::any_of(all.begin(), each, has_named_it)) continue;
    (each->displaced ? upkeep.displaced : upkeep.sightings).push_back(sighting);
    std::erase_if(upkeep.absences,
                  [&](const Absence& absence) { return absence.landmark == sighting.landmark; });
  }
}

void SeekNamedByPose(Upkeep& upkeep) {
  const LandmarkContext& context = upkeep.context;
  if (!upkeep.learning.verified_map_from_camera || !context.frame.pinhole ||
      !context.options.matching.top_down) {
    return;
  }
  for (const auto& shard : upkeep.matches.scope.shards) {
    for (const Landmark& landmark : shard->landmarks) {
      if (landmark.named()) SeekAtPosition(landmark, upkeep);
    }
  }
}

}  // namespace wayfix
