#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <opencv2/core/types.hpp>

namespace wayfix {

struct Keypoint {
  cv::Point2f position;  // Pixels.
  float scale = 0;       // Standard deviation of its Gaussian, in pixels.
  float angle = 0;       // Radians from x towards y.
  float strength = 0;
};

// RootSIFT in 8 bits, so that a dot product measures similarity.
using Descriptor = std::array<std::uint8_t, 128>;

// Sparse SIFT features. The two vectors run in parallel.
struct Features {
  std::vector<Keypoint> keypoints;
  std::vector<Descriptor> descriptors;

  std::size_t size() const { return keypoints.size(); }
};

}  // namespace wayfix
