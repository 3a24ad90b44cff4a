#pragma once

#include <span>
#include <vector>

#include "server/place/views/codebook.h"
#include "server/place/views/common_patches.h"
#include "server/place/views/patch_projection.h"
#include "server/place/views/upright.h"

namespace wayfix {

// A picture as the shortlist and the alignment see it.
struct Encoding {
  Patches patches;
  FrameCode code;
};

// What a map's views and all frames are encoded with. Immutable, so threads may share one.
class ViewEncoder {
 public:
  // `sample` is spread over a map of `map_views` views, and not empty.
  static ViewEncoder Train(std::span<const Frame> sample, int map_views);
  ViewEncoder(int trained_on_views, float focal_px, PatchProjection projection, Codebook codebook,
              CommonPatches common, std::vector<Patches> fixed_parts);

  // Also masks whatever never changes in `sample`, which is spread over one camera's recording.
  ViewEncoder WithFixedPartOf(std::span<const Frame> sample) const;

  // Returns this encoder with a codebook made from what the masks leave of `sample`.
  ViewEncoder Refitted(std::span<const Frame> sample) const;

  // `sift` holds `working`, the frame's WorkingImage.
  Encoding Encode(const Frame& frame, const cv::Mat1b& working, DenseSift& sift,
                  const Warp& warp = {}) const;
  Encoding Encode(const Frame& frame) const;

  int trained_on_views() const { return trained_on_views_; }
  float focal_px() const { return focal_px_; }
  const PatchProjection& projection() const { return projection_; }
  const Codebook& codebook() const { return codebook_; }
  const CommonPatches& common() const { return common_; }
  std::span<const Patches> fixed_parts() const { return fixed_parts_; }

 private:
  std::vector<Patches> PatchesOf(std::span<const Frame> frames) const;

  int trained_on_views_;
  float focal_px_;  // Of the map's usual camera, in the working image; 0 if unknown.
  PatchProjection projection_;
  Codebook codebook_;
  CommonPatches common_;
  std::vector<Patches> fixed_parts_;
};

}  // namespace wayfix
