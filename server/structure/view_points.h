#pragma once

#include <cstdint>
#include <vector>

#include "server/features/sparse/short_descriptor.h"
#include "server/map/view.h"

namespace wayfix {

// SIFT survives about 30 degrees of viewpoint, and a robot comes from any side. So each view is
// also described as it would look after the camera orbited what it sees, about the map's z axis and
// by this angle. Successive views take six angles in turn, and overlap enough to supply them all.
double OrbitAngle(ViewId view);

// A point of the structure as one view sees it: in that view's camera frame, in metres.
struct ViewPoint {
  cv::Vec3f position;
  // Parallel to the image in which it was found, along its angle, and as long as its scale.
  cv::Vec3f axis;
  // The standard deviation of its distance from the view, over that distance. It is large for a
  // point seen with little parallax, which still fixes the heading.
  float range_sigma_share = 0.008F;
  int keypoint = 0;         // Its index among the features of the image in which it was found.
  std::uint64_t track = 0;  // Equal in every view that sees the point; 0 if no other does.
};

// In parallel, strongest first.
struct PointSet {
  std::vector<ViewPoint> points;
  std::vector<ShortDescriptor> descriptors;
};

// One pixel of a view's ShadeImage, with its position in the same frame.
struct Shade {
  cv::Vec3f position;
  float value = 0;
};

// The points that poses are estimated from, as one part of the model for each view. They are
// relative to the view's camera, so a realignment of the map leaves them valid.
struct ViewPoints {
  std::size_t bytes() const;

  PointSet seen;
  PointSet orbited;
  std::vector<Shade> shades;
};

}  // namespace wayfix
