// The bottom-up half of the method (Espinace et al., §3.1): attention, then three segmentations.
#pragma once

#include <span>
#include <vector>

#include "server/landmark/context.h"

namespace wayfix {

// A winner of attention and what the segmentations made of it: the paper's candidate landmark.
struct Region {
  cv::Point2f winner;  // In the frame's pixels, like `box`.
  cv::Rect2f box;      // Around all the masks.
  cv::Mat1b masks;     // A SegmentationSet for each pixel, over the frame at AttentionSize().
  cv::Size frame_size;
  int rank = 0;  // How many winners came before it.

  SegmentationSet MasksAt(cv::Point2f pixel) const;
};

struct Attention {
  std::vector<Region> regions;  // Most salient first.
  int winners = 0;              // Including those that gave no region.
};

// The segmentations that are switched on and that this frame has the data for.
SegmentationSet OfferedSegmentations(const Frame& frame, const SegmentationOptions& options);

// A winner inside one of the `known` boxes is counted and inhibited, but not segmented.
Attention Attend(const Frame& frame, const AttentionOptions& attention,
                 const SegmentationOptions& segmentation, std::span<const cv::Rect2f> known = {});

// The same with the options of a stream, and the stop ratio that its frames have led to.
Attention Attend(const LandmarkContext& context, std::span<const cv::Rect2f> known = {});

}  // namespace wayfix
