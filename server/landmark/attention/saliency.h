#pragma once

#include <vector>

#include <opencv2/core/mat.hpp>

namespace wayfix {

// Attention and segmentation work on a copy of the frame whose longer side has
// this many pixels: level 2 of Itti's pyramid over a 640-pixel image.
inline constexpr int kAttentionSidePx = 160;

// The size of that copy for an image of `size`.
cv::Size AttentionSize(cv::Size size);

struct SaliencyOptions {
  // Rounds of difference-of-Gaussians competition in each map (Itti and Koch
  // 2000). More rounds leave fewer and sharper peaks.
  int competition_rounds = 3;
};

// Intensity, colour or orientation: its feature maps and their normalised sum.
struct SaliencyChannel {
  cv::Mat1f conspicuity;
  std::vector<cv::Mat1f> feature_maps;
};

// Every map is a quarter of the input's width and height.
struct Saliency {
  cv::Mat1f map;
  std::vector<SaliencyChannel> channels;
};

// Bottom-up saliency (Itti, Koch and Niebur 1998) of an 8-bit grey or BGR image
// of AttentionSize(). A flat image gives a map of zeros.
Saliency ComputeSaliency(const cv::Mat& image, const SaliencyOptions& options);

}  // namespace wayfix
