#include "server/landmark/matching/frame_index.h"

#include <numeric>

namespace wayfix {

FrameIndex::FrameIndex(const Features& features, cv::Size image)
    : features_(features),
      matcher_(features.descriptors),
      image_(image),
      cells_(image.width / kCellPx + 1, image.height / kCellPx + 1),
      entries_(features.size()),
      cell_starts_(cells_.area() + 1) {
  const auto cell_of = [this](const Keypoint& keypoint) {
    const cv::Point cell = CellOf(keypoint.position);
    return cell.y * cells_.width + cell.x;
  };
  // A counting sort. Filling each cell from its end leaves its start behind.
  for (const Keypoint& keypoint : features.keypoints) ++cell_starts_[cell_of(keypoint)];
  std::partial_sum(cell_starts_.begin(), cell_starts_.end(), cell_starts_.begin());
  for (int i = static_cast<int>(features.size()) - 1; i >= 0; --i) {
    const Keypoint& keypoint = features.keypoints[i];
    entries_[--cell_starts_[cell_of(keypoint)]] = {keypoint.position, i};
  }
}

}  // namespace wayfix
