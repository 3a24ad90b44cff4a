#pragma once

#include <opencv2/core/matx.hpp>

#include "client/sim/building.h"
#include "client/sim/conditions.h"
#include "client/sim/surface.h"

namespace wayfix::client::sim {

// The light on one surface: even daylight and the ceiling lamp of its place,
// both dimmer in the place's corners.
class Lighting {
 public:
  Lighting(const Surface& surface, const Place& place, const Conditions& conditions);

  // What multiplies blue, green and red at (u, v) of the unit square.
  cv::Vec3f At(float u, float v) const;

 private:
  // The surface, measured from the middle of the place's volume.
  cv::Vec3f corner_;
  cv::Vec3f across_;
  cv::Vec3f down_;
  cv::Vec3f half_size_;
  // How much it darkens towards the walls that bound each axis.
  cv::Vec3f shadow_;
  cv::Vec3f even_light_;
  cv::Vec3f lamp_light_;
};

}  // namespace wayfix::client::sim
