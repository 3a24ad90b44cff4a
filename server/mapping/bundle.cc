#include "server/mapping/bundle.h"

namespace wayfix {

double Bundle::DepthScale(PassId pass) const {
  const auto found = depth_scales.find(pass);
  return found == depth_scales.end() ? 1 : found->second;
}

Ray Bundle::RayOf(const Observation& observation) const {
  const BundleView& observer = views[observation.view];
  const Pinhole& pinhole = *observer.view->pinhole;
  const cv::Vec3d lifted = pinhole.Lift(observation.pixel, 1);
  Ray ray{.map_from_camera = observer.map_from_camera,
          .slope = {lifted[0], lifted[1]},
          .sigma = observation.sigma_px * observer.keypoint_noise / pinhole.fx};
  if (observation.depth_m > 0) {
    ray.inverse_depth = 1 / (observation.depth_m * DepthScale(observer.view->pass));
    ray.inverse_depth_sigma = noise.InverseDepthSigma(ray.inverse_depth);
  }
  return ray;
}

std::vector<Ray> Bundle::RaysOf(std::span<const Observation> track) const {
  std::vector<Ray> rays;
  rays.reserve(track.size());
  for (const Observation& observation : track) rays.push_back(RayOf(observation));
  return rays;
}

}  // namespace wayfix
