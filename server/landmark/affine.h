// Where a landmark's square lies in an image.
#pragma once

#include "server/map/landmark.h"

namespace wayfix {

inline cv::Point2f Apply(const Affine& map, cv::Point2f point) {
  return {map(0, 0) * point.x + map(0, 1) * point.y + map(0, 2),
          map(1, 0) * point.x + map(1, 1) * point.y + map(1, 2)};
}

inline cv::Point2f CenterOf(const Affine& image_from_landmark) {
  return {image_from_landmark(0, 2), image_from_landmark(1, 2)};
}

// The factor by which lengths grow on average; 0 for a map that mirrors.
float ScaleOf(const Affine& map);

// The rotation nearest to the map, in radians from x towards y.
float RotationOf(const Affine& map);

// How many times more the map lengthens one direction than another: 1 for a similarity.
float StretchOf(const Affine& map);

// The factor by which the landmark's scale or slant differs from the appearance's, whichever is
// more.
float ViewpointChange(const Affine& image_from_landmark, const Appearance& appearance);

// Half the side of the landmark's square in metres, if it lies at `depth_m`.
inline double RadiusOf(const Affine& image_from_landmark, double depth_m, const Pinhole& pinhole) {
  return depth_m * ScaleOf(image_from_landmark) / pinhole.fx;
}

// Carries a landmark's square onto `box`.
Affine SquareOnto(const cv::Rect2f& box);

// The upright box with the centre and spread of the landmark's square. Unlike a bounding box, it
// does not swell when the camera rolls.
cv::Rect2f BoxOf(const Affine& image_from_landmark);

// The same, cut to the image.
cv::Rect2f VisibleBoxOf(const Affine& image_from_landmark, cv::Size image);

// The share of BoxOf that lies in the image.
float VisibleShare(const Affine& image_from_landmark, cv::Size image);

}  // namespace wayfix
