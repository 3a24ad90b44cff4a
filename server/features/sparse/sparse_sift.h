#pragma once

#include <opencv2/core/mat.hpp>

#include "server/map/features.h"

namespace wayfix {

struct SparseSiftOptions {
  // The strongest are kept. Description and matching cost grow with it.
  int max_features = 1200;
  // The weakest difference of Gaussians that counts, in log brightness, so
  // 0.01 is about 1% of the surroundings at any exposure.
  float min_strength = 0.005F;
  // Lowe 2004, §4.1: the largest ratio of the two principal curvatures.
  float max_edge_ratio = 10;
  // An image of up to this many pixels is doubled first (Lowe 2004, §3.3). Most of its detail is
  // finer than the first level's blur, and it would have too few keypoints for a pose.
  int max_doubled_pixels = 320 * 180;
};

// SIFT keypoints (Lowe 2004) of an image, strongest first, with
// RootSIFT descriptors (Arandjelović and Zisserman 2012). A keypoint with two
// dominant directions appears twice. An image too small or too plain has none.
// Thread-safe; each thread keeps the buffers of its largest image.
Features ExtractSparseSift(const cv::Mat1b& grey, const SparseSiftOptions& options = {});

}  // namespace wayfix
