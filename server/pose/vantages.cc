#include "server/pose/vantages.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <utility>

namespace wayfix {
namespace {

// An outlook is judged at a square grid of points.
constexpr int kSamplesPerSide = 3;
using Shares = std::array<double, kSamplesPerSide * kSamplesPerSide>;

// The share of features that two views from one spot have in common. It is halved for an orbited
// vantage, which is a rendering, and halved for a keyframe that may be hidden.
constexpr double kRepeatability = 0.4;

struct Sample {
  cv::Vec3d point;
  cv::Vec3d bearing;  // From the camera, of unit length.
  double range_m = 0;
};
using Samples = std::array<Sample, kSamplesPerSide * kSamplesPerSide>;

Samples SampleOutlook(const Outlook& outlook) {
  Samples samples;
  for (int i = 0; i < std::ssize(samples); ++i) {
    const int row = i / kSamplesPerSide;
    const cv::Point2d pixel(
        (i % kSamplesPerSide + 0.5) * outlook.pinhole.size.width / kSamplesPerSide,
        (row + 0.5) * outlook.pinhole.size.height / kSamplesPerSide);
    const cv::Vec3d sight =
        outlook.map_from_camera.rotation * outlook.pinhole.Lift(pixel, outlook.depth_m);
    samples[i] = {outlook.map_from_camera.translation + sight, cv::normalize(sight),
                  cv::norm(sight)};
  }
  return samples;
}

// Roughly what share of the frame's features at each sample a vantage would match.
struct Offer {
  Vantage vantage;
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
  Offer seen{.vantage = {&view, false}};
  Offer orbited{.vantage = {&view, true}};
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

std::vector<Vantage> Covering(const Structure& structure, const Outlook& outlook, int count) {
  const Samples samples = SampleOutlook(outlook);
  std::vector<Offer> offers;
  for (const Keyframe* view : structure.Near(outlook.map_from_camera.translation)) {
    AddOffers(*view, samples, kRepeatability / (MayBeHidden(*view, outlook.anchor) ? 2 : 1),
              offers);
  }
  Shares unmatched;
  unmatched.fill(1);
  std::vector<Vantage> chosen;
  while (std::ssize(chosen) < count && !offers.empty()) {
    const auto best = std::ranges::max_element(
        offers, {}, [&](const Offer& offer) { return offer.Gain(unmatched); });
    for (std::size_t i = 0; i < unmatched.size(); ++i) unmatched[i] *= 1 - best->shares[i];
    chosen.push_back(best->vantage);
    offers.erase(best);
  }
  return chosen;
}

std::vector<Vantage> SampleAround(const Structure& structure, const cv::Vec3d& center,
                                  double reach_m, int count, std::int64_t turn) {
  std::vector<const Keyframe*> near = structure.Near(center);
  // Alike vantages side by side, so that one frame's samples differ.
  std::ranges::sort(near, {},
                    [](const Keyframe* view) { return std::pair(OrbitAngle(view->id), view->id); });
  std::vector<std::pair<Vantage, double>> cumulative;
  double total = 0;
  for (const bool orbited : {false, true}) {
    for (const Keyframe* view : near) {
      cv::Vec3d eye = view->map_from_camera.translation;
      if (orbited) {
        // Roughly: what it circles is taken to be `reach_m` away.
        const cv::Vec3d sight = view->map_from_camera.rotation * cv::Vec3d(0, 0, reach_m);
        eye += sight - RotationFromAxisAngle({0, 0, OrbitAngle(view->id)}) * sight;
      }
      const double distance = cv::norm(eye - center) / reach_m;
      // Place recognition has had its turn at the vantages as they were seen.
      total += (orbited ? 2 : 1) / (1 + std::pow(distance, 4));
      cumulative.emplace_back(Vantage{view, orbited}, total);
    }
  }
  // Systematic sampling by weight. Each turn shifts the samples by the golden ratio, into the
  // widest gaps that the others left.
  double next = std::fmod(static_cast<double>(turn) * std::numbers::phi, 1.0);
  std::vector<Vantage> sample;
  for (const auto& [vantage, weight] : cumulative) {
    if (weight * count <= next * total) continue;
    sample.push_back(vantage);
    ++next;
  }
  return sample;
}

}  // namespace wayfix
