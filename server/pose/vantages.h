#pragma once

#include <vector>

#include "server/structure/structure.h"

namespace wayfix {

// One of the two ways in which a view is described.
struct Vantage {
  const Keyframe* view = nullptr;
  bool orbited = false;

  const PointSet& Of(const ViewPoints& points) const {
    return orbited ? points.orbited : points.seen;
  }
  bool operator==(const Vantage&) const = default;
};

// What a camera looks at, taken to be a wall at one distance.
struct Outlook {
  Rigid3 map_from_camera;
  Pinhole pinhole;
  double depth_m = 0;
};

// Up to `count` vantages that between them cover the outlook from the most similar angle and
// distance, best first.
std::vector<Vantage> Covering(const Structure& structure, const Outlook& outlook, int count);

}  // namespace wayfix
