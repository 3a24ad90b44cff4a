// Features that fit a pose may lie on one poster or one door of several alike. The light and dark
// of the whole picture is a second opinion, and owes nothing to the features.
#pragma once

#include <span>

#include "server/structure/view_points.h"

namespace wayfix {

// A thumbnail of log brightness against its surroundings, so that neither exposure nor the bright
// floor and dark furniture that all rooms share count for anything.
cv::Mat1f ShadeImage(const cv::Mat1b& grey);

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
