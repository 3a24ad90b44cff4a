#pragma once

#include <span>

#include "common/camera.h"
#include "server/map/point_match.h"

namespace wayfix {

// Tells from a camera's verified poses whether its focal length is right. A wrong one still gives
// poses, which lie too near to the scene or too far from it.
class FocalCheck {
 public:
  void Add(const Pinhole& pinhole, const Rigid3& map_from_camera,
           std::span<const PointMatch> inliers);

  // The share by which the focal length should grow, by least squares over the recent poses.
  double error() const { return information_ > 0 ? gradient_ / information_ : 0; }
  // Whether there have been enough poses to tell, with enough relief in their points.
  bool settled() const;
  bool passed() const;

 private:
  int poses_ = 0;
  double information_ = 0;
  double gradient_ = 0;
};

}  // namespace wayfix
