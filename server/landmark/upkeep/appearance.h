// Makes a landmark's appearances, shape and thumbnail from a frame.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "server/landmark/matches.h"

namespace wayfix {

// The masks of a landmark that hold a pixel of the frame.
using MasksAt = std::function<SegmentationSet(cv::Point2f)>;

// The indices of the strongest features on the masks, but for those that move against the scene.
std::vector<int> FeaturesOn(const MasksAt& masks_at, const LandmarkContext& context,
                            const FrameMotion& motion);

// Leaves `center` and `looks_from_camera` to the caller.
Appearance MakeAppearance(const std::vector<int>& features, const MasksAt& masks_at,
                          const Affine& image_from_landmark, const Frame& frame,
                          const Features& frame_features, const FramePoints& points);

// On the ray through the middle of its box, at the median depth of its features. Zero if unknown.
cv::Vec3f CenterOfAppearance(const Appearance& appearance, const Frame& frame);

// Fills in `looks.shape`, and reads it back for a landmark that lies elsewhere in another frame.
void DrawShape(const Region& region, Looks& looks);
MasksAt ShapeIn(const Looks& looks, const Affine& image_from_landmark);

// The mean grey level of the part of the landmark's box that is in the frame.
float BrightnessOf(const Affine& image_from_landmark, const Frame& frame);

Thumbnail MakeThumbnail(const Region& region, const Frame& frame);

}  // namespace wayfix
