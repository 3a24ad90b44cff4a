#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "server/features/dense/cache_line_allocator.h"

namespace wayfix {

inline constexpr int kSiftOrientations = 8;
// 4 x 4 cells, row by row.
inline constexpr int kSiftDimensions = 16 * kSiftOrientations;
// The length of a dense descriptor, whose numbers are 0 to 127. Even after rounding, the dot
// product of two fits in 16 bits.
inline constexpr int kDenseSiftLength = 176;

inline constexpr int kMaxCellPx = 32;

struct CellOptions {
  // A cell pools gradients under a triangle that reaches this far each way.
  int cell_px = 4;
  // The step from one cell to the next. It and the cell's size are both even.
  int spacing_px = 4;
  // Counts opposite gradient directions as one, so that an edge survives a
  // reversal of contrast, as between day and night.
  bool folded = false;

  bool operator==(const CellOptions&) const = default;
};

// Orientation histograms on a regular grid.
struct CellGrid {
  // A histogram sums to the cell's mean gradient, in grey levels a pixel.
  // Orientation 0 brightens to the right; the next ones turn clockwise.
  const float* cell(int row, int column) const {
    return &values[(static_cast<std::size_t>(row) * size.width + column) * kSiftOrientations];
  }

  CellOptions options;
  cv::Size size;            // Cells across and down.
  int first_center_px = 0;  // In both x and y.
  std::vector<float, CacheLineAllocator<float>> values;
};

// Which patches to describe, and how.
struct DenseSiftOptions {
  // A patch is four cells wide. Both are even; Fazl-Ersi 2012, §5.2.
  int cell_px = 4;
  int step_px = 8;
  // See CellOptions.
  bool folded = false;
  // RootSIFT: dot products then compare histograms by the Hellinger kernel.
  bool root = false;

  bool operator==(const DenseSiftOptions&) const = default;
};

// The patches of one image, row by row. There are none if it is smaller than
// a patch.
struct DenseFeatures {
  int size() const { return grid.area(); }
  std::span<const std::int8_t> descriptor(int patch) const {
    return std::span(descriptors)
        .subspan(static_cast<std::size_t>(patch) * kSiftDimensions, kSiftDimensions);
  }
  cv::Point2f center_px(int patch) const {
    const cv::Point in_grid(patch % grid.width, patch / grid.width);
    return first_center_px + cv::Point2f(in_grid * step_px);
  }

  cv::Size image_size;
  cv::Size grid;  // Patches across and down.
  cv::Point2f first_center_px;
  int step_px = 0;
  // kSiftDimensions for each patch. Zeros where there is no gradient at all.
  std::vector<std::int8_t> descriptors;
  // Each patch's mean gradient, in grey levels a pixel.
  std::vector<float> contrast;
  // Nonzero where the contrast is so far below the image's mean that the
  // descriptor shows only noise.
  std::vector<std::uint8_t> flat;
};

// Dense SIFT with a flat window (Fazl-Ersi 2012, §2.1). An image's gradients are found once,
// however many ways it is described. Buffers are reused from image to image, so keep one for each
// thread.
class DenseSift {
 public:
  static constexpr float kBlurPx = 0.8F;

  // `grey` is 8-bit, usually a WorkingImage. It is not kept. `blur_px` is the
  // Gaussian blur that precedes the gradients, from 0 to about 1.2.
  void SetImage(const cv::Mat& grey, float blur_px = kBlurPx);
  cv::Size image_size() const { return size_; }

  // Valid until the next image. Asking again for the same cells costs nothing.
  const CellGrid& Cells(const CellOptions& options);

  DenseFeatures Describe(const DenseSiftOptions& options);

 private:
  cv::Size size_;
  cv::Mat padded_;
  cv::Mat1f gradients_;
  std::deque<CellGrid> grids_;
  std::size_t grids_ready_ = 0;
  cv::Mat1f scratch_;
};

}  // namespace wayfix
