#pragma once

#include <span>
#include <vector>

#include "server/features/sparse/matching.h"
#include "server/geometry/keypoint_grid.h"

namespace wayfix {

// One frame's features, to be looked up by descriptor or by position. The landmark and pose stages
// share it. The features must outlive it.
class FrameIndex {
 public:
  FrameIndex(const Features& features, cv::Size image)
      : features_(features),
        short_descriptors_(Shorten(features.descriptors)),
        matcher_(short_descriptors_),
        grid_(features.keypoints, image),
        image_(image) {}

  const Features& features() const { return features_; }
  const std::vector<ShortDescriptor>& short_descriptors() const { return short_descriptors_; }
  const ShortFeatureMatcher& matcher() const { return matcher_; }
  const KeypointGrid& grid() const { return grid_; }
  cv::Size image() const { return image_; }

 private:
  const Features& features_;
  std::vector<ShortDescriptor> short_descriptors_;
  ShortFeatureMatcher matcher_;
  KeypointGrid grid_;
  cv::Size image_;
};

}  // namespace wayfix
