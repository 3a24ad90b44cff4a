#pragma once

#include <opencv2/core/mat.hpp>

#include "server/features/dense/dense_sift.h"

// The vectorised steps of DenseSift, in order. Outputs are parameters so that
// their memory is reused.
namespace wayfix::sift {

// The blur and the gradient together reach this far outside the image.
inline constexpr int kBorderPx = 3;
// Spare room at the end of a row, so that loops need no remainder.
inline constexpr int kSlack = 32;

// One float for each pixel, with zeros to the right and below: the gradient's magnitude,
// with its direction in 256ths of a turn in the lowest 8 bits. `padded` is the
// image with kBorderPx all round and kSlack more on the right.
void ComputeGradients(const cv::Mat& padded, cv::Size size, float blur_px, cv::Mat1f& scratch,
                      cv::Mat1f& gradients);

// Fills the values of `grid`, which is laid out already.
void PoolCells(const cv::Mat1f& gradients, cv::Size size, cv::Mat1f& scratch, CellGrid& grid);

// Fills the descriptors and contrasts of `features`, which is laid out already.
void DescribePatches(const CellGrid& cells, bool root, cv::Mat1f& scratch, DenseFeatures& features);

}  // namespace wayfix::sift
