#pragma once

#include <vector>

#include "server/pose/find_poses.h"
#include "server/pose/point_matcher.h"

namespace wayfix {

// A pose with the matches that it explains.
struct PoseFit {
  UncertainPose map_from_camera;
  std::vector<Correspondence> inliers;
  int spots = 0;       // CountSpots of them.
  double depth_m = 0;  // Their median depth.
};

// How differently two cameras see a scene at `depth_m`, in radians: the turn between them, together
// with the distance between them over that depth.
double ViewpointChange(const Rigid3& a, const Rigid3& b, double depth_m);

// The ViewpointChange that the camera may have made since its last pose, as a random walk.
double PossibleChange(const LastPose& last, const PoseOptions& options);

// Measures the cues of one frame's poses. The query must outlive it.
class CueMeter {
 public:
  explicit CueMeter(const PoseQuery& query);

  // `fit` was made from `guided`.
  PoseCues Measure(const PoseFit& fit, const GuidedMatches& guided) const;

 private:
  const PoseQuery& query_;
  cv::Mat1f shade_image_;
};

}  // namespace wayfix
