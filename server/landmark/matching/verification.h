#pragma once

#include <optional>
#include <span>
#include <vector>

#include "server/geometry/frame_index.h"
#include "server/landmark/options.h"
#include "server/landmark/weights.h"

namespace wayfix {

// With less of it in the image, a landmark is not recognised.
inline constexpr float kMinVisibleShare = 0.4F;

// One recognition of a landmark.
struct Sighting {
  const Landmark* landmark = nullptr;  // In the frame's scope.
  int appearance = 0;                  // The one that matched best.
  Affine image_from_landmark;
  std::vector<FeatureMatch> inliers;  // At distinct positions.
  FeatureCounts inliers_by_segmentation{};
  SegmentationSet tried = 0;
  float score = 0;   // P_match, Eq. 2.
  cv::Vec3f center;  // Metres from the camera; zero if unknown.

  const Appearance& matched() const { return landmark->looks->appearances[appearance]; }

  // Whether most of that appearance's features were not found, as in other light or from aside.
  bool LooksChanged() const {
    constexpr double kUnchangedShare = 0.3;
    return inliers.size() < kUnchangedShare * matched().features.size();
  }
};

// Which pairs of features may match: those that one of the segmentations holds on both sides.
struct MaskFilter {
  SegmentationSet tried = kAllSegmentations;
  // The masks that hold each of the frame's features. Empty puts them all in every mask.
  std::span<const SegmentationSet> frame_masks;
};

// Decides by geometry whether a landmark is in a frame. A few matches that agree give an affine
// map, which then pairs every other feature that lies and looks right. The arguments must outlive
// it.
class Verifier {
 public:
  Verifier(const FrameIndex& index, const MatchingOptions& options)
      : index_(index), options_(options) {}

  std::optional<Sighting> FindAnywhere(const Landmark& landmark, const MaskFilter& filter) const;

  // Looks only around where it is expected. Chance matches are rarer there, so fewer inliers do.
  std::optional<Sighting> FindNear(const Landmark& landmark, const Affine& image_from_landmark,
                                   const MaskFilter& filter) const;

  // The first half of FindAnywhere, which does not depend on the filter: an appearance's matches in
  // the whole frame, the most distinctive first.
  std::vector<FeatureMatch> MatchAnywhere(const Appearance& appearance) const;

  // The second half. Nothing unless the matches prove that the appearance is there.
  std::optional<Sighting> Verify(const Landmark& landmark, int appearance,
                                 std::vector<FeatureMatch> matches, const MaskFilter& filter) const;

 private:
  std::vector<FeatureMatch> MatchNear(const Appearance& appearance, const Affine& frame_from_stored,
                                      float radius_px, const MaskFilter& filter) const;
  std::optional<Sighting> Fit(const Landmark& landmark, int appearance,
                              std::span<const FeatureMatch> matches,
                              const MaskFilter& filter) const;

  const FrameIndex& index_;
  const MatchingOptions& options_;
};

}  // namespace wayfix
