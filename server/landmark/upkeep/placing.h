// Where landmarks lie in the map. A landmark is one rigid body, which is placed once. Only a pose
// that the views verify may move it, and every later appearance is registered to it. So the error
// in one robot's pose affects only the landmarks that it placed.
#pragma once

#include <optional>

#include "server/landmark/upkeep/upkeep.h"

namespace wayfix {

// The map's point for a stored feature of the appearance, which is one of the landmark's.
std::optional<cv::Vec3d> MapPointOf(const Landmark& landmark, const Appearance& appearance,
                                    int feature);

// Gives a landmark the size and the position that it lacks, by where this frame shows its centre.
void PlaceIfUnknown(const cv::Vec3f& center, const Affine& image_from_landmark,
                    const Upkeep& upkeep, Landmark& landmark);

// Moves a landmark that a robot's own pose placed to where a pose verified by the views sees it, if
// that is close by.
void ConfirmByViews(const Sighting& sighting, const Upkeep& upkeep, Landmark& landmark);

// The `looks_from_camera` for an appearance taken from this sighting. None if the frame has no
// pose or depth, or its pose does not explain the sighting.
std::optional<Rigid3> Register(const Sighting& sighting, const Upkeep& upkeep,
                               const Landmark& landmark);

// The transform from a duplicate's looks to those of `landmark`, which `original` is a sighting
// of. A landmark without a position takes over the duplicate's. None if they share too few points.
std::optional<Rigid3> RegisterDuplicate(const Sighting& duplicate, const Sighting& original,
                                        Landmark& landmark);

}  // namespace wayfix
