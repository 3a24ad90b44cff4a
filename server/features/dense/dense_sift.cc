#include "server/features/dense/dense_sift.h"

#include <algorithm>
#include <numeric>

#include <hwy/base.h>
#include <opencv2/core.hpp>

#include "server/features/dense/sift_kernels.h"

namespace wayfix {
namespace {

// A patch is flat if its contrast is below this share of the image's mean, whatever the exposure.
// It is also flat below the gradient that rounding to 8 bits causes by itself.
constexpr float kFlatShare = 0.08F;
constexpr float kFlatContrast = 0.1F;

int CountFitting(int length, int width, int step) {
  return length < width ? 0 : (length - width) / step + 1;
}

cv::Size CountFitting(cv::Size size, int width, int step) {
  const cv::Size count(CountFitting(size.width, width, step),
                       CountFitting(size.height, width, step));
  return count.empty() ? cv::Size() : count;
}

std::vector<std::uint8_t> FlagFlat(const std::vector<float>& contrast) {
  const float mean =
      std::reduce(contrast.begin(), contrast.end()) / static_cast<float>(contrast.size());
  const float limit = std::max(kFlatContrast, kFlatShare * mean);
  std::vector<std::uint8_t> flat(contrast.size());
  std::ranges::transform(contrast, flat.begin(), [limit](float value) { return value < limit; });
  return flat;
}

}  // namespace

void DenseSift::SetImage(const cv::Mat& grey, float blur_px) {
  HWY_ASSERT(grey.type() == CV_8UC1 && !grey.empty());
  size_ = grey.size();
  grids_ready_ = 0;
  constexpr int kBorder = sift::kBorderPx;
  const cv::Size bordered = size_ + cv::Size(2 * kBorder, 2 * kBorder);
  if (padded_.size() != bordered + cv::Size(sift::kSlack, 0)) {
    padded_ = cv::Mat::zeros(bordered + cv::Size(sift::kSlack, 0), CV_8UC1);
  }
  cv::copyMakeBorder(grey, padded_.colRange(0, bordered.width), kBorder, kBorder, kBorder, kBorder,
                     cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
  sift::ComputeGradients(padded_, size_, blur_px, scratch_, gradients_);
}

const CellGrid& DenseSift::Cells(const CellOptions& options) {
  HWY_ASSERT(options.cell_px > 0 && options.cell_px <= kMaxCellPx && options.cell_px % 2 == 0);
  HWY_ASSERT(options.spacing_px > 0 && options.spacing_px % 2 == 0);
  for (std::size_t i = 0; i < grids_ready_; ++i) {
    if (grids_[i].options == options) return grids_[i];
  }
  if (grids_ready_ == grids_.size()) grids_.emplace_back();
  CellGrid& grid = grids_[grids_ready_++];
  grid.options = options;
  grid.size = CountFitting(size_, options.cell_px, options.spacing_px);
  // The first centre lies half a cell from the edge, on an even pixel.
  grid.first_center_px = options.cell_px / 4 * 2;
  grid.values.resize(std::size_t{kSiftOrientations} * grid.size.area());
  if (!grid.size.empty()) {
    sift::PoolCells(gradients_, size_, scratch_, grid);
  }
  return grid;
}

DenseFeatures DenseSift::Describe(const DenseSiftOptions& options) {
  const CellGrid& cells = Cells({.cell_px = options.cell_px,
                                 .spacing_px = std::gcd(options.cell_px, options.step_px),
                                 .folded = options.folded});
  DenseFeatures features;
  features.image_size = size_;
  features.grid = CountFitting(size_, 4 * options.cell_px, options.step_px);
  features.step_px = options.step_px;
  const int center_px = cells.first_center_px + 3 * options.cell_px / 2;
  features.first_center_px = cv::Point(center_px, center_px);
  if (features.grid.empty()) return features;

  features.descriptors.resize(std::size_t{kSiftDimensions} * features.size());
  features.contrast.resize(features.size());
  sift::DescribePatches(cells, options.root, scratch_, features);
  features.flat = FlagFlat(features.contrast);
  return features;
}

}  // namespace wayfix
