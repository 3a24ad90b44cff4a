#include "server/place/views/patch_projection.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>

#include <opencv2/imgproc.hpp>

#include "server/features/kernels/dot_products.h"

namespace wayfix {
namespace {

constexpr int kCellsAcross = 4;
constexpr int kFolded = kSiftOrientations / 2;
// Cells are repeated this far past the border, so that patches reach the picture's edge.
constexpr int kPadCells = 1;

// The weight of a gradient's direction against its orientation. Night reverses many an edge, but
// among trees the direction is most of what there is.
constexpr float kDirectionWeight = 0.45F;
// How far a cell's contrast is normalised by its surroundings: 0 is not at all, and 1 is fully.
constexpr float kLevelling = 0.7F;
// Normalising stops at this share of the picture's mean contrast, below which is mostly noise.
constexpr float kNoiseShare = 0.15F;
// A patch with less than this share of the picture's mean contrast is flat.
constexpr float kFlatShare = 0.02F;
// The power of the variances that the directions are divided by; 0.5 would whiten fully.
constexpr double kWhitening = 0.35;
constexpr int kTrainingPatches = 10000;

// The cells' numbers, as kSiftOrientations 8-bit channels.
cv::Mat RootCells(const CellGrid& cells, const cv::Mat1f& contrast, float mean_contrast) {
  cv::Mat1f gain;
  cv::GaussianBlur(contrast, gain, {3, 3}, 0);
  cv::pow(gain + kNoiseShare * mean_contrast, -kLevelling / 2, gain);

  cv::Mat values(cells.size, CV_32FC(kSiftOrientations));
  const float* cell = cells.values.data();
  auto* out = values.ptr<float>();
  for (const float scale : gain) {
#pragma omp simd
    for (int i = 0; i < kFolded; ++i) {
      out[i] = scale * std::sqrt(cell[i] + cell[i + kFolded]);
      out[i + kFolded] =
          scale * kDirectionWeight * (std::sqrt(cell[i]) - std::sqrt(cell[i + kFolded]));
    }
    cell += kSiftOrientations;
    out += kSiftOrientations;
  }
  cv::Mat quantized;
  values.convertTo(quantized, CV_8S, 127 / cv::norm(values, cv::NORM_INF));
  return quantized;
}

cv::Mat Padded(const cv::Mat& cells) {
  cv::Mat padded;
  cv::copyMakeBorder(cells, padded, kPadCells, kPadCells, kPadCells, kPadCells,
                     cv::BORDER_REPLICATE);
  return padded;
}

// A sample of the picture's descriptors, of unit length, less their mean.
cv::Mat1f CentredSample(const RootPatches& root, int stride) {
  cv::Mat1f sample;
  for (int patch = 0; patch < root.layout.size(); patch += stride) {
    cv::Mat1f row(1, kSiftDimensions);
    for (int i = 0; i < kSiftDimensions; ++i) {
      row(i) = root.descriptors[patch * kSiftDimensions + i] * root.inverse_lengths[patch];
    }
    sample.push_back(row);
  }
  if (sample.empty()) return sample;
  cv::Mat1f mean;
  cv::reduce(sample, mean, 0, cv::REDUCE_AVG);
  return sample - cv::repeat(mean, sample.rows, 1);
}

}  // namespace

RootPatches DescribeRootPatches(DenseSift& sift, cv::Point2f center_px, float focal_px) {
  const CellGrid& cells = sift.Cells({.cell_px = kPatchStepPx, .spacing_px = kPatchStepPx});
  RootPatches root;
  if (std::min(cells.size.width, cells.size.height) + 2 * kPadCells < kCellsAcross) return root;

  const float first_px = cells.first_center_px + (1.5F - kPadCells) * kPatchStepPx;
  PatchGrid& grid = root.layout.grid;
  grid = {.width = cells.size.width + 2 * kPadCells - kCellsAcross + 1,
          .height = cells.size.height + 2 * kPadCells - kCellsAcross + 1,
          .center_x = (center_px.x - first_px) / kPatchStepPx,
          .center_y = (center_px.y - first_px) / kPatchStepPx,
          .focal = focal_px / kPatchStepPx};

  cv::Mat1f contrast(cells.size);
  for (int i = 0; i < cells.size.area(); ++i) {
    const float* cell = &cells.values[i * kSiftOrientations];
    contrast(i) = std::accumulate(cell, cell + kSiftOrientations, 0.0F);
  }
  const float mean_contrast = cv::mean(contrast)[0];
  if (mean_contrast < 1e-3F) return root;
  const cv::Mat values = Padded(RootCells(cells, contrast, mean_contrast));
  cv::Mat1f patch_contrast;
  cv::blur(Padded(contrast), patch_contrast, {kCellsAcross, kCellsAcross}, {0, 0});

  constexpr int kRowBytes = kCellsAcross * kSiftOrientations;
  root.descriptors.resize(std::size_t{kSiftDimensions} * grid.width * grid.height);
  std::int8_t* out = root.descriptors.data();
  for (int y = 0; y < grid.height; ++y) {
    for (int x = 0; x < grid.width; ++x) {
      if (patch_contrast(y, x) < kFlatShare * mean_contrast) continue;
      for (int row = 0; row < kCellsAcross; ++row) {
        std::memcpy(out + row * kRowBytes, values.ptr(y + row, x), kRowBytes);
      }
      const std::span descriptor(out, kSiftDimensions);
      root.inverse_lengths.push_back(1 / std::sqrt(1.0F + Dot(descriptor, descriptor)));
      root.layout.positions.push_back({static_cast<std::int16_t>(x), static_cast<std::int16_t>(y)});
      out += kSiftDimensions;
    }
  }
  root.descriptors.resize(std::size_t{kSiftDimensions} * root.layout.size());
  return root;
}

PatchProjection::PatchProjection(std::vector<std::int8_t> basis)
    : basis_(std::move(basis)), packed_(basis_, kSiftDimensions) {}

PatchProjection PatchProjection::Train(std::span<const RootPatches> pictures) {
  int total = 0;
  for (const RootPatches& root : pictures) total += root.layout.size();
  cv::Mat1f covariance(kSiftDimensions, kSiftDimensions, 0.0F);
  for (const RootPatches& root : pictures) {
    const cv::Mat1f sample = CentredSample(root, 1 + total / kTrainingPatches);
    if (!sample.empty()) covariance += sample.t() * sample;
  }
  // Keeps a map of a few plain pictures from magnifying the directions that it never saw.
  covariance.diag() += 1e-3 + 0.02 * cv::mean(covariance.diag())[0];

  cv::Mat1f variances;
  cv::Mat1f axes;
  cv::eigen(covariance, variances, axes);
  axes = axes.rowRange(0, kPatchDimensions);
  for (int i = 0; i < kPatchDimensions; ++i) axes.row(i) *= std::pow(variances(i), -kWhitening);
  std::vector<std::int8_t> basis;
  axes.reshape(1, 1).convertTo(basis, CV_8S, 127 / cv::norm(axes, cv::NORM_INF));
  return PatchProjection(std::move(basis));
}

Patches PatchProjection::Project(const RootPatches& root) const {
  Patches patches = root.layout;
  const int count = patches.size();
  thread_local std::vector<std::int32_t> products;
  products.resize(std::size_t{kPatchDimensions} * count);
  Multiply(root.descriptors, packed_, products);

  std::array<float, kPatchDimensions> mean{};
  for (int patch = 0; patch < count; ++patch) {
    const std::int32_t* product = &products[patch * kPatchDimensions];
    const float scale = root.inverse_lengths[patch] / count;
    for (int i = 0; i < kPatchDimensions; ++i) mean[i] += product[i] * scale;
  }
  patches.descriptors.resize(products.size());
  for (int patch = 0; patch < count; ++patch) {
    const std::int32_t* product = &products[patch * kPatchDimensions];
    const float scale = root.inverse_lengths[patch];
    std::array<float, kPatchDimensions> centred;
    for (int i = 0; i < kPatchDimensions; ++i) centred[i] = product[i] * scale - mean[i];
    QuantizeDirection(centred, &patches.descriptors[patch * kPatchDimensions]);
  }
  return patches;
}

}  // namespace wayfix
