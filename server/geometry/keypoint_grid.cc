#include "server/geometry/keypoint_grid.h"

#include <numeric>

namespace wayfix {

KeypointGrid::KeypointGrid(std::span<const Keypoint> keypoints, cv::Size image)
    : cells_(image.width / kCellPx + 1, image.height / kCellPx + 1),
      entries_(keypoints.size()),
      cell_starts_(cells_.area() + 1) {
  const auto cell_of = [this](const Keypoint& keypoint) {
    const cv::Point cell = CellOf(keypoint.position);
    return cell.y * cells_.width + cell.x;
  };
  // This is a counting sort. Each cell is filled from its end, so its index finishes at its start.
  for (const Keypoint& keypoint : keypoints) ++cell_starts_[cell_of(keypoint)];
  std::partial_sum(cell_starts_.begin(), cell_starts_.end(), cell_starts_.begin());
  for (int i = static_cast<int>(keypoints.size()) - 1; i >= 0; --i) {
    entries_[--cell_starts_[cell_of(keypoints[i])]] = {keypoints[i].position, i};
  }
}

}  // namespace wayfix
