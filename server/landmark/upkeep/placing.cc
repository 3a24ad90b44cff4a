#include "server/landmark/upkeep/placing.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "common/median.h"
#include "server/landmark/affine.h"

namespace wayfix {
namespace {

// The median along each axis. None for fewer than three offsets, since one may be a mismatch.
std::optional<cv::Vec3d> MedianOffset(const std::vector<cv::Vec3d>& offsets) {
  if (offsets.size() < 3) return std::nullopt;
  cv::Vec3d median;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<float> values;
    values.reserve(offsets.size());
    for (const cv::Vec3d& offset : offsets) values.push_back(static_cast<float>(offset[axis]));
    median[axis] = Median(std::move(values));
  }
  return median;
}

// The offset from where the frame's pose puts the landmark to where the map has it. None if they
// are too far apart to be one thing.
std::optional<cv::Vec3d> OffsetToMap(const Sighting& sighting, const Upkeep& upkeep,
                                     const Landmark& landmark) {
  const std::optional<Standpoint>& standpoint = upkeep.whereabouts.standpoint;
  if (!standpoint || !landmark.position || !IsKnown(sighting.center)) return std::nullopt;
  const Rigid3& map_from_camera = standpoint->map_from_camera;
  if (!AccountsFor(map_from_camera, *landmark.position, sighting, *upkeep.context.frame.pinhole)) {
    return std::nullopt;
  }
  std::vector<cv::Vec3d> offsets;
  for (const FeatureMatch& inlier : sighting.inliers) {
    const std::optional<cv::Vec3d> stored = MapPointOf(landmark, sighting.matched(), inlier.stored);
    const cv::Vec3f seen =
        upkeep.points.At(upkeep.context.features.keypoints[inlier.frame].position);
    if (stored && IsKnown(seen)) offsets.push_back(*stored - map_from_camera * seen);
  }
  return MedianOffset(offsets).value_or(*landmark.position - map_from_camera * sighting.center);
}

void SetPosition(const cv::Vec3f& center, const Standpoint& standpoint, Landmark& landmark) {
  landmark.position = standpoint.map_from_camera * center;
  landmark.view = standpoint.view;
  landmark.predates_views = false;
  landmark.surveyor = standpoint.surveyor;
}

}  // namespace

std::optional<cv::Vec3d> MapPointOf(const Landmark& landmark, const Appearance& appearance,
                                    int feature) {
  const cv::Vec3f& point = appearance.points[feature];
  if (!appearance.looks_from_camera || !IsKnown(point)) return std::nullopt;
  return landmark.map_from_looks * (*appearance.looks_from_camera * point);
}

void PlaceIfUnknown(const cv::Vec3f& center, const Affine& image_from_landmark,
                    const Upkeep& upkeep, Landmark& landmark) {
  const Frame& frame = upkeep.context.frame;
  if (!IsKnown(center)) return;
  // Sightings are refused by their size, so it is not taken from a few triangulated points.
  if (landmark.radius_m == 0 && HasPoints(frame)) {
    landmark.radius_m = RadiusOf(image_from_landmark, center[2], *frame.pinhole);
  }
  if (!landmark.position && upkeep.whereabouts.standpoint) {
    SetPosition(center, *upkeep.whereabouts.standpoint, landmark);
  }
}

void ConfirmByViews(const Sighting& sighting, const Upkeep& upkeep, Landmark& landmark) {
  const std::optional<Standpoint>& standpoint = upkeep.whereabouts.standpoint;
  if (!standpoint || standpoint->surveyor) return;
  if (!landmark.surveyor && (landmark.view || !standpoint->view)) return;
  const std::optional<cv::Vec3d> offset = OffsetToMap(sighting, upkeep, landmark);
  if (!offset) return;
  landmark.map_from_looks.translation -= *offset;
  SetPosition(sighting.center, *standpoint, landmark);
}

std::optional<Rigid3> Register(const Sighting& sighting, const Upkeep& upkeep,
                               const Landmark& landmark) {
  const std::optional<cv::Vec3d> offset = OffsetToMap(sighting, upkeep, landmark);
  if (!offset) return std::nullopt;
  return landmark.map_from_looks.Inverse() * Rigid3{.translation = *offset} *
         upkeep.whereabouts.standpoint->map_from_camera;
}

std::optional<Rigid3> RegisterDuplicate(const Sighting& duplicate, const Sighting& original,
                                        Landmark& landmark) {
  const Landmark& other = *duplicate.landmark;
  if (!other.position) return std::nullopt;
  if (!landmark.position) {
    landmark = WithoutPosition(std::move(landmark));
    landmark.position = other.position;
    landmark.map_from_looks = other.map_from_looks;
    landmark.view = other.view;
    landmark.predates_views = other.predates_views;
    landmark.surveyor = other.surveyor;
    return Rigid3{};
  }
  // The features of the frame that both matched are the same points of the world.
  std::vector<cv::Vec3d> offsets;
  for (const FeatureMatch& inlier : original.inliers) {
    const auto shared = std::ranges::find(duplicate.inliers, inlier.frame, &FeatureMatch::frame);
    if (shared == duplicate.inliers.end()) continue;
    const std::optional<cv::Vec3d> own = MapPointOf(landmark, original.matched(), inlier.stored);
    const std::optional<cv::Vec3d> its = MapPointOf(other, duplicate.matched(), shared->stored);
    if (own && its) offsets.push_back(*own - *its);
  }
  const std::optional<cv::Vec3d> offset = MedianOffset(offsets);
  if (!offset) return std::nullopt;
  return landmark.map_from_looks.Inverse() * Rigid3{.translation = *offset} * other.map_from_looks;
}

}  // namespace wayfix
