// Chooses the keyframes that a frame is matched to.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "server/structure/structure.h"

namespace wayfix {

// A keyframe's points, either as recorded or as they would look from its orbited camera.
struct ReferenceView {
  const Keyframe* view = nullptr;
  bool orbited = false;

  const PointSet& Of(const ViewPoints& points) const {
    return orbited ? points.orbited : points.seen;
  }
  bool operator==(const ReferenceView&) const = default;
};

// How SIFT's matches fall off with the angle between two views of a point: from 1 to a third at 45
// degrees.
inline double Matchability(double cosine) {
  constexpr double kFalloff = 4;
  return std::exp(kFalloff * (cosine - 1));
}

// What a camera sees, with the scene taken to be a wall at one depth.
struct Frustum {
  Rigid3 map_from_camera;
  Pinhole pinhole;
  double depth_m = 0;
  // A keyframe that is known to see the same things, if there is one.
  const Keyframe* anchor = nullptr;
};

// Up to `count` reference views that together cover the frustum from the most similar angle and
// distance, best first. Keyframes that are covisible with the anchor are preferred, since any other
// may be behind a wall or a shelf.
std::vector<ReferenceView> Covering(const Structure& structure, const Frustum& frustum, int count);

// Place recognition knows a scene only from the sides that it was seen from. This is an even sample
// of `count` reference views, facing any way, from within about `reach_m` of `center`. Successive
// values of `turn` give other samples, so that over a few frames all are tried.
std::vector<ReferenceView> SampleAround(const Structure& structure, const cv::Vec3d& center,
                                        double reach_m, int count, std::int64_t turn);

}  // namespace wayfix
