#include "server/place/views/fixed_parts.h"

#include <algorithm>
#include <vector>

#include <opencv2/imgproc.hpp>

namespace wayfix {
namespace {

constexpr int kMinPictures = 12;
// A patch's steadiness is the length of its mean descriptor: 1 if it never changes.
constexpr float kFixedSteadiness = 0.8F;
// A patch beside a fixed one shows some of the scene, so it is masked from this lower steadiness.
constexpr float kFringeSteadiness = 0.5F;
// If the other patches' mean steadiness is above this, the camera stood still, and nothing is
// masked.
constexpr double kMovingSteadiness = 0.4;
constexpr double kMaxFixedShare = 0.7;
// A picture shows a part if its patches there have this mean cosine with the part's.
constexpr float kShownCosine = 0.4F;

bool SameShape(const PatchGrid& a, const PatchGrid& b) {
  return a.width == b.width && a.height == b.height;
}

// One row for each position of `grid`. A patch that was left out counts as zero.
cv::Mat1f MeanDescriptors(std::span<const Patches> pictures, const PatchGrid& grid, int count) {
  cv::Mat1f means(grid.width * grid.height, kPatchDimensions, 0.0F);
  for (const Patches& picture : pictures) {
    if (!SameShape(picture.grid, grid)) continue;
    for (int patch = 0; patch < picture.size(); ++patch) {
      float* mean = means[picture.positions[patch].y * grid.width + picture.positions[patch].x];
      for (const std::int8_t value : picture.descriptor(patch)) *mean++ += value;
    }
  }
  return means / (count * kPatchLength);
}

void RemoveIfShown(const Patches& part, Patches& picture) {
  std::vector<int> fixed_at(static_cast<std::size_t>(part.grid.width) * part.grid.height, -1);
  const auto slot = [&](PatchPosition at) -> int& {
    return fixed_at[at.y * part.grid.width + at.x];
  };
  for (int patch = 0; patch < part.size(); ++patch) slot(part.positions[patch]) = patch;
  float cosines = 0;
  for (int patch = 0; patch < picture.size(); ++patch) {
    if (const int fixed = slot(picture.positions[patch]); fixed >= 0) {
      cosines += Dot(picture.descriptor(patch), part.descriptor(fixed)) /
                 float{kPatchLength * kPatchLength};
    }
  }
  if (cosines < kShownCosine * part.size()) return;

  Patches rest{.grid = picture.grid};
  for (int patch = 0; patch < picture.size(); ++patch) {
    if (slot(picture.positions[patch]) >= 0) continue;
    rest.positions.push_back(picture.positions[patch]);
    const std::span descriptor = picture.descriptor(patch);
    rest.descriptors.insert(rest.descriptors.end(), descriptor.begin(), descriptor.end());
  }
  picture = std::move(rest);
}

}  // namespace

std::optional<Patches> FindFixedPart(std::span<const Patches> pictures) {
  if (pictures.empty()) return std::nullopt;
  const PatchGrid& grid = pictures[pictures.size() / 2].grid;
  const int count = std::ranges::count_if(
      pictures, [&](const Patches& picture) { return SameShape(picture.grid, grid); });
  if (count < kMinPictures || grid.width == 0) return std::nullopt;

  const cv::Mat1f means = MeanDescriptors(pictures, grid, count);
  cv::Mat1f steadiness(grid.height, grid.width);
  for (int i = 0; i < means.rows; ++i) steadiness(i) = cv::norm(means.row(i));
  cv::Mat1b fixed;
  cv::dilate(steadiness > kFixedSteadiness, fixed, cv::Mat(), {-1, -1}, /*iterations=*/2);
  fixed &= steadiness > kFringeSteadiness;
  const int fixed_count = cv::countNonZero(fixed);
  if (fixed_count == 0 || fixed_count > kMaxFixedShare * means.rows ||
      cv::mean(steadiness, ~fixed)[0] > kMovingSteadiness) {
    return std::nullopt;
  }

  Patches part{.grid = grid, .rarities = std::vector<float>(fixed_count)};
  part.descriptors.resize(std::size_t{kPatchDimensions} * fixed_count);
  for (int i = 0; i < means.rows; ++i) {
    if (fixed(i) == 0) continue;
    QuantizeDirection(std::span<const float, kPatchDimensions>(means[i], kPatchDimensions),
                      &part.descriptors[part.size() * kPatchDimensions]);
    part.positions.push_back(
        {static_cast<std::int16_t>(i % grid.width), static_cast<std::int16_t>(i / grid.width)});
  }
  return part;
}

void RemoveFixedParts(std::span<const Patches> parts, Patches& picture) {
  for (const Patches& part : parts) {
    if (SameShape(part.grid, picture.grid)) RemoveIfShown(part, picture);
  }
}

}  // namespace wayfix
