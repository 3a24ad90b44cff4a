#include "server/landmark/segmentation/saliency_segmentation.h"

#include <algorithm>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "server/landmark/segmentation/mask.h"

namespace wayfix {

cv::Mat1b SegmentBySaliency(const Saliency& saliency, cv::Size image_size, cv::Point winner,
                            double min_share) {
  const cv::Point cell(winner.x * saliency.map.cols / image_size.width,
                       winner.y * saliency.map.rows / image_size.height);
  const SaliencyChannel& channel = *std::ranges::max_element(
      saliency.channels, {},
      [cell](const SaliencyChannel& each) { return each.conspicuity(cell); });
  const cv::Mat1f& feature_map = *std::ranges::max_element(
      channel.feature_maps, {}, [cell](const cv::Mat1f& each) { return each(cell); });
  if (feature_map(cell) <= 0) return {};

  cv::Mat1f enlarged;
  cv::resize(feature_map, enlarged, image_size);
  return GrowRegion(enlarged >= min_share * feature_map(cell), winner,
                    /*reach_px=*/2);
}

}  // namespace wayfix
