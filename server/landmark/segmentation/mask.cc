#include "server/landmark/segmentation/mask.h"

#include <limits>
#include <vector>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

namespace wayfix {

std::optional<cv::Point> NearestPixel(const cv::Mat1b& mask, cv::Point seed, int reach_px) {
  const cv::Rect area =
      cv::Rect(seed.x - reach_px, seed.y - reach_px, 2 * reach_px + 1, 2 * reach_px + 1) &
      cv::Rect({}, mask.size());
  std::optional<cv::Point> nearest;
  int least = std::numeric_limits<int>::max();
  for (int y = area.y; y < area.br().y; ++y) {
    for (int x = area.x; x < area.br().x; ++x) {
      const cv::Point offset = cv::Point(x, y) - seed;
      if (mask(y, x) != 0 && offset.dot(offset) < least) {
        least = offset.dot(offset);
        nearest = cv::Point(x, y);
      }
    }
  }
  return nearest;
}

cv::Mat1b GrowRegion(const cv::Mat1b& allowed, cv::Point seed, int reach_px) {
  const std::optional<cv::Point> start = NearestPixel(allowed, seed, reach_px);
  if (!start) return {};
  constexpr int kReached = 1;
  cv::Mat1b flooded = allowed.clone();
  cv::floodFill(flooded, *start, kReached);
  std::vector<std::vector<cv::Point>> outlines;
  cv::findContours(flooded == kReached, outlines, cv::RETR_EXTERNAL, cv::CHAIN_APPROX_SIMPLE);
  cv::Mat1b region = cv::Mat1b::zeros(allowed.size());
  cv::drawContours(region, outlines, -1, 255, cv::FILLED);
  return region;
}

cv::Mat1b WindowRim(cv::Size window, int width_px) {
  cv::Mat1b rim(window, 255);
  if (window.width > 2 * width_px && window.height > 2 * width_px) {
    rim(cv::Rect(width_px, width_px, window.width - 2 * width_px, window.height - 2 * width_px)) =
        0;
  }
  return rim;
}

double RimShare(const cv::Mat1b& mask) {
  return cv::mean(mask, WindowRim(mask.size(), 1))[0] / 255;
}

}  // namespace wayfix
