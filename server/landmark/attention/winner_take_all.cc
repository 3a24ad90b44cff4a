#include "server/landmark/attention/winner_take_all.h"

#include <algorithm>
#include <cmath>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

namespace wayfix {

WinnerTakeAll::WinnerTakeAll(const cv::Mat1f& saliency, cv::Size image_size, double stop_ratio)
    : remaining_(saliency.clone()),
      image_size_(image_size),
      threshold_(stop_ratio * cv::mean(saliency)[0]) {}

std::optional<cv::Point> WinnerTakeAll::Next() {
  double peak = 0;
  cv::Point cell;
  cv::minMaxLoc(remaining_, nullptr, &peak, nullptr, &cell);
  if (peak <= threshold_) return std::nullopt;
  // A winner is inhibited even if no segmentation finds a shape around it.
  cv::circle(remaining_, cell, 2, 0, cv::FILLED);
  return cv::Point((2 * cell.x + 1) * image_size_.width / (2 * remaining_.cols),
                   (2 * cell.y + 1) * image_size_.height / (2 * remaining_.rows));
}

void WinnerTakeAll::Inhibit(const cv::Mat1b& shape) {
  cv::Mat1b cells;
  cv::resize(shape, cells, remaining_.size(), 0, 0, cv::INTER_AREA);
  remaining_.setTo(0, cells);
}

double AdaptiveStop::Ratio(double initial_ratio) const {
  return initial_ratio * std::exp(log_factor_);
}

void AdaptiveStop::Observe(int winners, double wanted_mean) {
  // Robbins-Monro steps, with a floor so that a new kind of scene is followed.
  // The limit keeps a long stretch of blank frames from driving the factor to an extreme.
  constexpr int kSettledFrames = 100;
  constexpr double kMaxLogFactor = 4;
  frames_ = std::min(frames_ + 1, kSettledFrames);
  log_factor_ = std::clamp(log_factor_ + 0.2 * (winners - wanted_mean) / std::sqrt(frames_),
                           -kMaxLogFactor, kMaxLogFactor);
}

}  // namespace wayfix
