#pragma once

#include <opencv2/core/matx.hpp>

#include "client/sim/pattern.h"

namespace wayfix::client::sim {

// A textured rectangle in the map frame. It shows only from the front, where
// `across` points right and `down` points down; a cut-out shows from both sides.
struct Surface {
  // The top left corner, and the two edges that leave it.
  cv::Vec3f corner;
  cv::Vec3f across;
  cv::Vec3f down;
  Pattern pattern = {};
  // Multiplies the texture's blue, green and red.
  cv::Vec3f tint = {1, 1, 1};
  bool glows = false;
  bool moves = false;
};

}  // namespace wayfix::client::sim
