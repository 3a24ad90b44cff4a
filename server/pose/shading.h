// Features that fit a pose may all lie on a poster, or on one of several identical doors. The light
// and dark of the whole picture gives a check that is independent of the features.
#pragma once

#include <span>

#include "server/structure/shade_image.h"
#include "server/structure/view_points.h"

namespace wayfix {

// Correlates a frame with the shades of views, as a pose would place them.
class ShadeComparison {
 public:
  // `image` is the frame's ShadeImage, and `pinhole` the frame's own.
  ShadeComparison(cv::Mat1f image, const Pinhole& pinhole);

  void Add(std::span<const Shade> shades, const Rigid3& camera_from_view);

  // In [-1, 1]; 0 if nothing was in view.
  double Correlation() const;

 private:
  cv::Mat1f image_;
  Pinhole pinhole_;
  cv::Matx22d scatter_;  // Of (view, frame) values about each view's means.
};

}  // namespace wayfix
