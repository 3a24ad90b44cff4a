#include "server/pose/vantages.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace wayfix {
namespace {

// An outlook is judged at a grid of points.
constexpr int kColumns = 4;
constexpr int kRows = 3;
constexpr int kSamples = kColumns * kRows;
using Samples = std::array<cv::Vec3d, kSamples>;
using Shares = std::array<double, kSamples>;

Samples SampleOutlook(const Outlook& outlook) {
  Samples samples;
  for (int i = 0; i < kSamples; ++i) {
    const int row = i / kColumns;
    const cv::Point2d pixel((i % kColumns + 0.5) * outlook.pinhole.size.width / kColumns,
                            (row + 0.5) * outlook.pinhole.size.height / kRows);
    samples[i] = outlook.map_from_camera * outlook.pinhole.Lift(pixel, outlook.depth_m);
  }
  return samples;
}

// Roughly what share of the features that a camera at `eye` finds at each sample the vantage would
// match. It falls with the angle between the two rays, and with the ratio of their lengths.
Shares MatchableShares(const Vantage& vantage, const Samples& samples, const cv::Vec3d& eye) {
  constexpr double kFalloff = 4;  // A third is left at 45 degrees.
  const Keyframe& view = *vantage.view;
  const cv::Matx33d orbit =
      RotationFromAxisAngle({0, 0, vantage.orbited ? OrbitAngle(view.id) : 0});
  const Rigid3 camera_from_map = view.map_from_camera.Inverse();
  const cv::Rect2d image({}, cv::Size2d(view.pinhole.size));
  const double best_share = vantage.orbited ? 0.2 : 0.4;
  Shares shares{};
  for (int i = 0; i < kSamples; ++i) {
    const cv::Vec3d seen = camera_from_map * samples[i];
    if (seen[2] <= 0 || !image.contains(view.pinhole.Project(seen))) continue;
    const cv::Vec3d ours = samples[i] - eye;
    const cv::Vec3d theirs = orbit * (samples[i] - view.map_from_camera.translation);
    const double our_length = cv::norm(ours);
    const double their_length = cv::norm(theirs);
    const double cosine = ours.dot(theirs) / (our_length * their_length);
    if (cosine <= 0) continue;
    shares[i] = best_share * std::exp(kFalloff * (cosine - 1)) *
                std::min(our_length, their_length) / std::max(our_length, their_length);
  }
  return shares;
}

struct Offer {
  Vantage vantage;
  Shares shares;

  double Gain(const Shares& unmatched) const {
    double gain = 0;
    for (int i = 0; i < kSamples; ++i) gain += shares[i] * unmatched[i];
    return gain;
  }
};

std::vector<Vantage> ChooseGreedily(std::vector<Offer> offers, int count) {
  Shares unmatched;
  unmatched.fill(1);
  std::vector<Vantage> chosen;
  while (std::ssize(chosen) < count && !offers.empty()) {
    const auto best = std::ranges::max_element(
        offers, {}, [&](const Offer& offer) { return offer.Gain(unmatched); });
    for (int i = 0; i < kSamples; ++i) unmatched[i] *= 1 - best->shares[i];
    chosen.push_back(best->vantage);
    offers.erase(best);
  }
  return chosen;
}

}  // namespace

std::vector<Vantage> Covering(const Structure& structure, const Outlook& outlook, int count) {
  const Samples samples = SampleOutlook(outlook);
  const cv::Vec3d& eye = outlook.map_from_camera.translation;
  std::vector<Offer> offers;
  for (const Keyframe* view : structure.Near(eye)) {
    for (const Vantage vantage : {Vantage{view, false}, Vantage{view, true}}) {
      const Shares shares = MatchableShares(vantage, samples, eye);
      if (std::ranges::max(shares) > 0) offers.push_back({vantage, shares});
    }
  }
  return ChooseGreedily(std::move(offers), count);
}

}  // namespace wayfix
