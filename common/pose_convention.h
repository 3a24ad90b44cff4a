#pragma once

#include "common/geometry.h"

namespace wayfix {

// How another program wrote a camera's poses. The defaults are Wayfix's own.
struct PoseConvention {
  enum class Inverted {
    kNothing,
    kPose,      // camera_from_map, as in COLMAP and OpenCV.
    kRotation,  // The position is the camera's, but the rotation is camera_from_map's, as in JPL's.
  };
  enum class Axes {
    kOptical,   // x right, y down, z forward.
    kBody,      // x forward, y left, z up, as in ROS.
    kOpenGl,    // x right, y up, z backward, as in ARKit and Blender.
    kAircraft,  // x forward, y right, z down.
  };

  bool w_first = false;  // In the quaternion.
  Inverted inverted = Inverted::kNothing;
  Axes axes = Axes::kOptical;

  // The pose that was meant by one which was read as if it followed Wayfix's convention.
  Rigid3 ToMapFromCamera(Rigid3 read) const;

  bool operator==(const PoseConvention&) const = default;
};

}  // namespace wayfix
