#pragma once

#include <optional>

#include <opencv2/core/mat.hpp>

namespace wayfix {

// Visits a saliency map's peaks, strongest first (Espinace et al., §3.1.1).
//
// The paper stops when its network of integrate-and-fire neurons takes too long
// to fire. That time falls steadily as saliency rises, so the first to fire is
// the maximum and a limit on time is a threshold on saliency.
class WinnerTakeAll {
 public:
  // Winners are pixels of an image of `image_size`. Attention stops below
  // `stop_ratio` times the map's mean.
  WinnerTakeAll(const cv::Mat1f& saliency, cv::Size image_size, double stop_ratio);

  // The next winner, or nothing once what is left is too weak. Ties go to the
  // first in reading order.
  std::optional<cv::Point> Next();

  // Inhibition of return: no later winner lies on `shape`, an image-sized mask.
  void Inhibit(const cv::Mat1b& shape);

 private:
  cv::Mat1f remaining_;
  cv::Size image_size_;
  double threshold_;
};

// Steers the stop ratio, frame by frame, to where the mean number of winners is
// the wanted one. It stands in for the paper's calibration against an operator.
class AdaptiveStop {
 public:
  // The ratio for the next frame, given the one that was configured.
  double Ratio(double initial_ratio) const;

  void Observe(int winners, double wanted_mean);

 private:
  double log_factor_ = 0;
  int frames_ = 0;
};

}  // namespace wayfix
