#include "server/pose/reference_views.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <utility>

namespace wayfix {
namespace {

// Coverage of a frustum is measured at a square grid of points.
constexpr int kSamplesPerSide = 3;
using Shares = std::array<double, kSamplesPerSide * kSamplesPerSide>;

// The share of features that two views from one spot have in common. It is halved for an orbited
// view, which is only a rendering, and halved for a keyframe that may be occluded.
constexpr double kRepeatability = 0.4;

struct Sample {
  cv::Vec3d point;
  cv::Vec3d bearing;  // From the camera, of unit length.
  double range_m = 0;
};
using Samples = std::array<Sample, kSamplesPerSide * kSamplesPerSide>;

Samples SampleFrustum(const Frustum& frustum) {
  Samples samples;
  for (int i = 0; i < std::ssize(samples); ++i) {
    const int row = i / kSamplesPerSide;
    const cv::Point2d pixel(
        (i % kSamplesPerSide + 0.5) * frustum.pinhole.size.width / kSamplesPerSide,
        (row + 0.5) * frustum.pinhole.size.height / kSamplesPerSide);
    const cv::Vec3d sight =
        frustum.map_from_camera.rotation * frustum.pinhole.Lift(pixel, frustum.depth_m);
    samples[i] = {frustum.map_from_camera.translation + sight, cv::normalize(sight),
                  cv::norm(sight)};
  }
  return samples;
}

// Roughly what share of the frame's features at each sample a reference view would match.
struct Offer {
  ReferenceView reference;
  Shares shares{};

  double Gain(const Shares& unmatched) const {
    return std::inner_product(shares.begin(), shares.end(), unmatched.begin(), 0.0);
  }
};

// The shares fall with the angle between the two rays, and with the ratio of their lengths.
void AddOffers(const Keyframe& view, const Samples& samples, double repeatability,
               std::vector<Offer>& offers) {
  const Rigid3 camera_from_map = view.map_from_camera.Inverse();
  const cv::Rect2d image({}, cv::Size2d(view.pinhole.size));
  std::optional<cv::Matx33d> orbit;
  Offer seen{.reference = {&view, false}};
  Offer orbited{.reference = {&view, true}};
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Sample& sample = samples[i];
    const cv::Vec3d in_view = camera_from_map * sample.point;
    if (in_view[2] <= 0 || !image.contains(view.pinhole.Project(in_view))) continue;
    const cv::Vec3d sight = sample.point - view.map_from_camera.translation;
    const double range_m = cv::norm(sight);
    const auto share = [&](const cv::Vec3d& ray) {
      const double cosine = sample.bearing.dot(ray) / range_m;
      if (cosine <= 0) return 0.0;
      return repeatability * Matchability(cosine) * std::min(range_m, sample.range_m) /
             std::max(range_m, sample.range_m);
    };
    if (!orbit) orbit = RotationFromAxisAngle({0, 0, OrbitAngle(view.id)});
    seen.shares[i] = share(sight);
    orbited.shares[i] = share(*orbit * sight) / 2;
  }
  for (const Offer& offer : {seen, orbited}) {
    if (std::ranges::max(offer.shares) > 0) offers.push_back(offer);
  }
}

bool MayBeHidden(const Keyframe& view, const Keyframe* anchor) {
  return anchor != nullptr && anchor != &view && !anchor->covisible.empty() &&
         std::ranges::find(anchor->covisible, view.id) == anchor->covisible.end();
}

}  // namespace

std::vector<ReferenceView> Covering(const Structure& structure, const Frustum& frustum, int count) {
  const Samples samples = SampleFrustum(frustum);
  std::vector<Offer> offers;
  for (const Keyframe* view : structure.Near(frustum.map_from_camera.translation)) {
    AddOffers(*view, samples, kRepeatability / (MayBeHidden(*view, frustum.anchor) ? 2 : 1),
              offers);
  }
  Shares unmatched;
  unmatched.fill(1);
  std::vector<ReferenceView> chosen;
  while (std::ssize(chosen) < count && !offers.empty()) {
    const auto best = std::ranges::max_element(
        offers, {}, [&](const Offer& offer) { return offer.Gain(unmatched); });
    for (std::size_t i = 0; i < unmatched.size(); ++i) unmatched[i] *= 1 - best->shares[i];
    chosen.push_back(best->reference);
    offers.erase(best);
  }
  return chosen;
}

std::vector<ReferenceView> SampleAround(const Structure& structure, const cv::Vec3d& center,
                                        double reach_m, int count, std::int64_t turn) {
  std::vector<const Keyframe*> near = structure.Near(center);
  // Sorting puts similar views side by side, so that evenly spaced samples differ.
  std::ranges::sort(near, {},
                    [](const Keyframe* view) { return std::pair(OrbitAngle(view->id), view->id); });
  std::vector<std::pair<ReferenceView, double>> cumulative;
  double total = 0;
  for (const bool orbited : {false, true}) {
    for (const Keyframe* view : near) {
      cv::Vec3d eye = view->map_from_camera.translation;
      if (orbited) {
        // The centre of the orbit is assumed to be `reach_m` away.
        const cv::Vec3d sight = view->map_from_camera.rotation * cv::Vec3d(0, 0, reach_m);
        eye += sight - RotationFromAxisAngle({0, 0, OrbitAngle(view->id)}) * sight;
      }
      const double distance = cv::norm(eye - center) / reach_m;
      // Orbited views count double, since place recognition has already tried the views as
      // recorded.
      total += (orbited ? 2 : 1) / (1 + std::pow(distance, 4));
      cumulative.emplace_back(ReferenceView{view, orbited}, total);
    }
  }
  // Systematic sampling by weight. Each turn shifts the samples by the golden ratio, into the
  // widest gaps that the others left.
  double next = std::fmod(static_cast<double>(turn) * std::numbers::phi, 1.0);
  std::vector<ReferenceView> sample;
  for (const auto& [reference, weight] : cumulative) {
    if (weight * count <= next * total) continue;
    sample.push_back(reference);
    ++next;
  }
  return sample;
}

}  // namespace wayfix
