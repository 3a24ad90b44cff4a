// From dense SIFT's cells to the short descriptors that the shortlist and the alignment share.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/features/dense/dense_sift.h"
#include "server/place/views/patches.h"

namespace wayfix {

// RootSIFT of 32-pixel patches, in a form that is robust to a change of light. Each cell holds four
// orientations with opposite directions folded together and, with less weight, what the folding
// lost. Flat patches are left out.
struct RootPatches {
  Patches layout;                        // Without descriptors.
  std::vector<std::int8_t> descriptors;  // kSiftDimensions for each position.
  std::vector<float> inverse_lengths;
};

// Describes the image that `sift` holds. `center_px` and `focal_px` are that image's.
RootPatches DescribeRootPatches(DenseSift& sift, cv::Point2f center_px, float focal_px);

// Takes away a picture's mean descriptor, which mostly tells the light and the season, and keeps
// the principal directions of the rest, partly whitened. Immutable.
class PatchProjection {
 public:
  // `basis` holds kPatchDimensions rows of kSiftDimensions.
  explicit PatchProjection(std::vector<std::int8_t> basis);
  static PatchProjection Train(std::span<const RootPatches> pictures);

  Patches Project(const RootPatches& root) const;

  const std::vector<std::int8_t>& basis() const { return basis_; }

 private:
  std::vector<std::int8_t> basis_;
  PackedVectors packed_;
};

}  // namespace wayfix
