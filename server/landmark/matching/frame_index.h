#pragma once

#include "server/features/sparse/matching.h"
#include "server/geometry/keypoint_grid.h"

namespace wayfix {

// One frame's features, to be looked up by descriptor or by position. They must outlive it.
class FrameIndex {
 public:
  FrameIndex(const Features& features, cv::Size image)
      : features_(features),
        matcher_(features.descriptors),
        grid_(features.keypoints, image),
        image_(image) {}

  const Features& features() const { return features_; }
  const FeatureMatcher& matcher() const { return matcher_; }
  const KeypointGrid& grid() const { return grid_; }
  cv::Size image() const { return image_; }

 private:
  const Features& features_;
  FeatureMatcher matcher_;
  KeypointGrid grid_;
  cv::Size image_;
};

}  // namespace wayfix
