#pragma once

#include <vector>

#include "server/features/sparse/matching.h"
#include "server/pose/correspondence.h"
#include "server/structure/view_points.h"

namespace wayfix {

// Matches the points of views to one frame, whose features must outlive it.
class PointMatcher {
 public:
  PointMatcher(const Features& features, const Pinhole& pinhole);

  // With no pose to go by: the view's points against all the frame's features.
  // The most distinctive matches come first.
  std::vector<Correspondence> MatchByLooks(const PointSet& view, const Rigid3& map_from_view,
                                           float max_ratio) const;

  // With a pose: each point against only the features that lie where and as it should appear. That
  // recovers what the ratio test loses to repeated texture and to a change of viewpoint. Appends to
  // `matches`.
  void MatchByPose(const PointSet& view, const Rigid3& map_from_view, const Rigid3& camera_from_map,
                   std::vector<Correspondence>& matches) const;

 private:
  int CellOf(cv::Point2f pixel) const;
  // The index of the nearest descriptor among the features that fit, or -1.
  int FindNear(cv::Point2f pixel, const ExpectedShape& shape,
               const ShortDescriptor& descriptor) const;

  const Features& features_;
  Pinhole pinhole_;
  std::vector<ShortDescriptor> descriptors_;
  ShortFeatureMatcher matcher_;
  // A grid over the frame, row by row. Cell n holds by_cell_[cell_starts_[n] ...
  // cell_starts_[n+1]).
  cv::Size cells_;
  std::vector<int> cell_starts_;
  std::vector<int> by_cell_;
};

}  // namespace wayfix
