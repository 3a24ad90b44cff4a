#pragma once

#include <algorithm>
#include <vector>

#include "server/features/sparse/matching.h"
#include "server/map/features.h"

namespace wayfix {

// One frame's features, to be looked up by descriptor or by position. They must outlive it.
class FrameIndex {
 public:
  FrameIndex(const Features& features, cv::Size image);

  const Features& features() const { return features_; }
  const FeatureMatcher& matcher() const { return matcher_; }
  cv::Size image() const { return image_; }

  // Calls `visit` with the index of each feature within `radius_px` of `center`.
  template <typename Visit>
  void ForEachNear(cv::Point2f center, float radius_px, Visit visit) const {
    const cv::Point first = CellOf(center - cv::Point2f(radius_px, radius_px));
    const cv::Point last = CellOf(center + cv::Point2f(radius_px, radius_px));
    for (int row = first.y; row <= last.y; ++row) {
      const int end = cell_starts_[row * cells_.width + last.x + 1];
      for (int i = cell_starts_[row * cells_.width + first.x]; i < end; ++i) {
        const cv::Point2f offset = entries_[i].position - center;
        if (offset.dot(offset) <= radius_px * radius_px) visit(entries_[i].feature);
      }
    }
  }

 private:
  static constexpr int kCellPx = 16;

  struct Entry {
    cv::Point2f position;
    int feature = 0;
  };

  cv::Point CellOf(cv::Point2f pixel) const {
    return {static_cast<int>(std::clamp(pixel.x / kCellPx, 0.0F, cells_.width - 1.0F)),
            static_cast<int>(std::clamp(pixel.y / kCellPx, 0.0F, cells_.height - 1.0F))};
  }

  const Features& features_;
  FeatureMatcher matcher_;
  cv::Size image_;
  cv::Size cells_;
  std::vector<Entry> entries_;    // Cell by cell, in reading order.
  std::vector<int> cell_starts_;  // Into `entries_`, with one more for the end.
};

}  // namespace wayfix
