#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "server/map/features.h"

namespace wayfix {

// An image's keypoints, found by position. Immutable, so threads may share one instance.
class KeypointGrid {
 public:
  KeypointGrid(std::span<const Keypoint> keypoints, cv::Size image);

  // Calls `visit` with the index of each keypoint within `radius_px` of `center`, which may lie
  // outside the image.
  template <typename Visit>
  void ForEachNear(cv::Point2f center, float radius_px, Visit visit) const {
    const cv::Point first = CellOf(center - cv::Point2f(radius_px, radius_px));
    const cv::Point last = CellOf(center + cv::Point2f(radius_px, radius_px));
    for (int row = first.y; row <= last.y; ++row) {
      const int end = cell_starts_[row * cells_.width + last.x + 1];
      for (int i = cell_starts_[row * cells_.width + first.x]; i < end; ++i) {
        const cv::Point2f offset = entries_[i].position - center;
        if (offset.dot(offset) <= radius_px * radius_px) visit(entries_[i].index);
      }
    }
  }

 private:
  static constexpr int kCellPx = 16;

  struct Entry {
    cv::Point2f position;
    int index = 0;
  };

  // The nearest cell. In this order, `min` and `max` send a NaN to cell 0.
  cv::Point CellOf(cv::Point2f pixel) const {
    const auto along = [](float px, int cells) {
      return static_cast<int>(std::min(std::max(0.0F, px / kCellPx), cells - 1.0F));
    };
    return {along(pixel.x, cells_.width), along(pixel.y, cells_.height)};
  }

  cv::Size cells_;
  std::vector<Entry> entries_;    // Cell by cell, in reading order.
  std::vector<int> cell_starts_;  // Into `entries_`, with one more for the end.
};

}  // namespace wayfix
