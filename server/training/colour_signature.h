// What a picture shows of the walls and floor around the camera. It changes little with a turn
// inside a room, and much from one room to the next.
#pragma once

#include <vector>

#include "common/frame.h"

namespace wayfix {

// The square roots of a histogram of colours, in which the picture's sides count most, since its
// middle is often far away. A grey picture has one of brightness at each height instead.
class ColourSignature {
 public:
  ColourSignature() = default;
  explicit ColourSignature(const Frame& frame);

  // The Bhattacharyya coefficient: 1 for the same colours, and 0 for none in common or if either
  // signature is empty.
  float Overlap(const ColourSignature& other) const;

 private:
  std::vector<float> roots_;
};

}  // namespace wayfix
