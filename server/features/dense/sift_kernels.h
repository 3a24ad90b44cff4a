#pragma once

#include <vector>

#include <opencv2/core/mat.hpp>

#include "server/features/dense/dense_sift.h"

// The vectorised steps of DenseSift, in order. Outputs are parameters so that
// their memory is reused.
namespace wayfix::sift {

// The blur and the gradient together reach this far outside the image.
inline constexpr int kBorderPx = 3;
// Spare room at the end of a row, so that loops need no remainder.
inline constexpr int kSlack = 32;

// One float for each pixel, inside a border of zeros: the gradient's magnitude,
// with its direction in 256ths of a turn in the lowest 8 bits. `padded` is the
// image with kBorderPx all round and kSlack more on the right.
void ComputeGradients(const cv::Mat& padded, cv::Size size, float blur_px,
                      std::vector<float>& scratch, std::vector<float>& gradients);

// An orientation histogram at every second pixel, pooled under a triangle of
// half-width 2. Any wider even triangle is a weighted sum of these.
void BinGradients(const std::vector<float>& gradients, cv::Size size, bool folded,
                  std::vector<float>& scratch, std::vector<float>& histograms);

// Fills the values of `grid`, which is laid out already.
void PoolCells(const std::vector<float>& histograms, cv::Size size, std::vector<float>& scratch,
               CellGrid& grid);

// Fills the descriptors and contrasts of `features`, which is laid out already.
void DescribePatches(const CellGrid& cells, bool root, DenseFeatures& features);

}  // namespace wayfix::sift
