#pragma once

#include <map>
#include <span>
#include <vector>

#include "server/geometry/triangulation.h"
#include "server/mapping/mapping_options.h"
#include "server/mapping/tracks.h"
#include "server/mapping/view_motion.h"

namespace wayfix {

enum class ViewRole {
  kNew,        // Solved for the first time, or after a change.
  kNeighbour,  // Solved before, and adjusted again.
  kFixed,      // Solved before, and left as it is.
};

// What is known of a view's pose without this bundle's tracks.
struct PosePrior {
  cv::Vec6d correction;  // The mean, relative to the given pose. See CorrectionOf.
  PoseNoise noise;
};

struct BundleView {
  const View* view = nullptr;
  ViewRole role = ViewRole::kNew;
  Rigid3 map_from_camera;  // The estimate.
  PosePrior prior;
  // How much noisier its keypoints are than a sharp picture's, through blur or a rolling shutter.
  double keypoint_noise = 1;
};

// Views that are solved together, and the tracks and motions between them.
struct Bundle {
  // What the pass's depths must be multiplied by.
  double DepthScale(PassId pass) const;
  Ray RayOf(const Observation& observation) const;
  std::vector<Ray> RaysOf(std::span<const Observation> track) const;

  SensorNoise noise;
  std::vector<BundleView> views;
  std::vector<PointTrack> tracks;
  std::map<PassId, double> depth_scales;  // 1 if absent.
  std::vector<ViewMotion> motions;
  std::map<PassId, OdometryBias> odometry_biases;  // None if absent.
};

}  // namespace wayfix
