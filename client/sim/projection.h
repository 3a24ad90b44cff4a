#pragma once

#include <optional>

#include <opencv2/core/matx.hpp>
#include <opencv2/core/types.hpp>

#include "client/sim/surface.h"

namespace wayfix::client::sim {

// A pinhole camera placed in the map.
struct Viewpoint {
  // From a direction in the map to homogeneous pixels, whose third coordinate
  // is depth: the intrinsics times camera_from_map's rotation.
  cv::Matx33f pixels_from_map;
  cv::Vec3f position;
};

// A value that is linear over the image.
struct Ramp {
  float per_x;
  float per_y;
  float at_origin;

  float At(int x, int y) const { return per_x * x + (per_y * y + at_origin); }
};

// A surface as a camera sees it. With (u, v) in the unit square across the
// surface, u / depth, v / depth and 1 / depth are linear in the pixel, so
// nothing needs clipping at the camera's plane (Olano and Greer, 1997).
struct Projection {
  Ramp u_over_depth;
  Ramp v_over_depth;
  Ramp inverse_depth;
  // Holds all of its pixels, and perhaps more.
  cv::Rect bounds;

  // Empty if the surface faces away or cannot touch `window`.
  static std::optional<Projection> Of(const Surface& surface, const Viewpoint& viewpoint,
                                      const cv::Rect& window);

  // The pixels of row `y` that it covers. May be empty, but is never reversed.
  cv::Range Span(int y) const;
};

}  // namespace wayfix::client::sim
