#include "server/map/pose_belief.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "common/status.h"

namespace wayfix {
namespace {

template <typename Weighted>
absl::StatusOr<double> TotalWeight(std::span<const Weighted> entries) {
  double total = 0;
  for (const Weighted& entry : entries) {
    total += entry.weight;
    if (!(entry.weight >= 0 && std::isfinite(total))) {
      return InvalidArgument("a weight is {}; must be finite and not negative", entry.weight);
    }
  }
  return total;
}

void SortHeaviestFirst(std::vector<WeightedPlace>& places) {
  std::ranges::stable_sort(places, std::greater{}, &WeightedPlace::weight);
}

Rigid3 MeanPose(std::span<const Rigid3> poses) {
  const cv::Vec4d reference = poses.front().Quaternion();
  cv::Vec4d quaternion;
  cv::Vec3d position;
  for (const Rigid3& pose : poses) {
    // q and -q are one rotation.
    const cv::Vec4d q = pose.Quaternion();
    quaternion += q.dot(reference) < 0 ? -q : q;
    position += pose.translation;
  }
  return Rigid3::FromQuaternion(quaternion, position / static_cast<double>(poses.size()));
}

PoseBelief FromSamples(std::vector<Rigid3> samples, const Rigid3& mean, const PlaceFinder& finder) {
  double squares = 0;
  for (const Rigid3& sample : samples) {
    squares += cv::norm(sample.translation - mean.translation, cv::NORM_L2SQR);
  }
  PoseBelief belief{.places = PlacesOfPoint(samples, {0, 0, 0}, finder),
                    .mean = mean,
                    .spread_m = std::sqrt(squares / samples.size())};
  belief.samples = std::move(samples);
  return belief;
}

// A matrix that carries unit normal draws to this covariance.
absl::StatusOr<cv::Matx66d> SquareRoot(const cv::Matx66d& covariance) {
  // Drivers say "unknown" with any huge variance, so this only keeps it within a float.
  constexpr double kLargestVariance = 1e30;
  for (const double entry : covariance.val) {
    if (!(std::abs(entry) <= kLargestVariance)) {
      return InvalidArgument("the covariance holds {}, which is not finite or is over {}", entry,
                             kLargestVariance);
    }
  }
  cv::Matx61d variances;
  cv::Matx66d axes;
  cv::eigen((covariance + covariance.t()) * 0.5, variances, axes);
  if (variances(5) < -1e-6 * std::max(1.0, variances(0))) {
    return InvalidArgument("the covariance has a negative variance, {:.3g}", variances(5));
  }
  for (double& variance : variances.val) variance = std::sqrt(std::max(variance, 0.0));
  return axes.t() * cv::Matx66d::diag(variances);
}

}  // namespace

absl::StatusOr<PoseBelief> PoseBeliefFromPlaces(std::vector<WeightedPlace> places) {
  ASSIGN_OR_RETURN(const double total, TotalWeight<WeightedPlace>(places));
  for (WeightedPlace& place : places) place.weight /= std::max(total, 1.0);
  std::erase_if(places, [](const WeightedPlace& place) { return place.weight == 0; });
  SortHeaviestFirst(places);
  return PoseBelief{.places = std::move(places)};
}

absl::StatusOr<PoseBelief> PoseBeliefFromGaussian(const UncertainPose& gaussian,
                                                  const Rigid3& base_from_camera,
                                                  const PlaceFinder& finder) {
  ASSIGN_OR_RETURN(const cv::Matx66d root, SquareRoot(gaussian.covariance));
  cv::RNG random(1);
  std::vector<Rigid3> samples;
  while (samples.size() < kPoseSamples) {
    cv::Vec6d draw;
    for (double& value : draw.val) value = random.gaussian(1);
    // Mirrored pairs keep the samples' mean on the robot's.
    for (const cv::Vec6d& step : {root * draw, -(root * draw)}) {
      const Rigid3 map_from_base{
          RotationFromAxisAngle({step[3], step[4], step[5]}) * gaussian.pose.rotation,
          gaussian.pose.translation + cv::Vec3d(step[0], step[1], step[2])};
      samples.push_back(map_from_base * base_from_camera);
    }
  }
  return FromSamples(std::move(samples), gaussian.pose * base_from_camera, finder);
}

absl::StatusOr<PoseBelief> PoseBeliefFromParticles(std::span<const WeightedPose> particles,
                                                   const Rigid3& base_from_camera,
                                                   const PlaceFinder& finder) {
  ASSIGN_OR_RETURN(const double total, TotalWeight(particles));
  if (particles.empty()) return InvalidArgument("there are no particles");
  // Systematic resampling. A cloud without weights, such as a PoseArray, counts each alike.
  std::vector<Rigid3> samples;
  double passed = 0;
  for (const WeightedPose& particle : particles) {
    passed += total > 0 ? particle.weight / total : 1.0 / particles.size();
    while (samples.size() + 0.5 < passed * kPoseSamples) {
      samples.push_back(particle.pose * base_from_camera);
    }
  }
  const Rigid3 mean = MeanPose(samples);
  return FromSamples(std::move(samples), mean, finder);
}

double PoseBelief::WeightOf(PlaceId place) const {
  double weight = 0;
  for (const WeightedPlace& each : places) weight += each.place == place ? each.weight : 0;
  return weight;
}

bool RulesOut(const PoseBelief& belief, PlaceId place, const Topology& topology) {
  constexpr double kNegligibleWeight = 0.02;
  // Below this weight, the belief is mostly "somewhere else".
  constexpr double kMinNamedWeight = 0.5;
  double named = 0;
  for (const WeightedPlace& each : belief.places) named += each.weight;
  if (named < kMinNamedWeight || belief.WeightOf(place) >= kNegligibleWeight) return false;
  const Place* believed = topology.Find(belief.places.front().place);
  return believed == nullptr || std::ranges::count(believed->neighbours, place) == 0;
}

std::vector<WeightedPlace> PlacesOfPoint(std::span<const Rigid3> samples,
                                         const cv::Vec3d& point_in_camera,
                                         const PlaceFinder& finder) {
  std::map<PlaceId, int> counts;
  for (const Rigid3& map_from_camera : samples) {
    if (const PlaceId place = finder.PlaceAt(map_from_camera * point_in_camera)) ++counts[place];
  }
  std::vector<WeightedPlace> places;
  places.reserve(counts.size());
  for (const auto& [place, count] : counts) {
    places.push_back({place, static_cast<double>(count) / samples.size()});
  }
  SortHeaviestFirst(places);
  return places;
}

}  // namespace wayfix
