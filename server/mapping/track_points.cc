#include "server/mapping/track_points.h"

#include <algorithm>
#include <cmath>

namespace wayfix {

std::optional<InverseRangePoint> TriangulateTrack(const Bundle& bundle, const PointOptions& options,
                                                  PointTrack& track) {
  // Neighbouring views share most of their error, so a long track counts as this many at most.
  constexpr double kMaxIndependentViews = 4;
  InverseRangePoint point = Triangulate(bundle.RaysOf(track), options.max_error_sigmas / 2);
  std::erase_if(track, [&](const Observation& observation) {
    return ReprojectionSigmas(point, bundle.RayOf(observation)) > options.max_error_sigmas;
  });
  point.inverse_range_sigma *= std::sqrt(std::max(1.0, track.size() / kMaxIndependentViews));

  const double sigma = point.inverse_range_sigma;
  const bool ranged = sigma <= options.max_range_sigma_share * point.inverse_range;
  const bool far = point.inverse_range + sigma <= 1 / options.far_m &&
                   point.inverse_range >= -2 * sigma && sigma <= 1 / options.far_m;
  if (track.size() >= 2 && (ranged || far)) return point;
  track = {};
  return std::nullopt;
}

TrackedPoint SeenFrom(const Rigid3& map_from_camera, const InverseRangePoint& point) {
  const cv::Vec3d scaled = point.ScaledIn(map_from_camera);
  const double inverse_range = std::max(point.inverse_range, point.inverse_range_sigma);
  return {.position = scaled / inverse_range,
          .range_sigma_share = point.inverse_range_sigma / (inverse_range * cv::norm(scaled))};
}

}  // namespace wayfix
