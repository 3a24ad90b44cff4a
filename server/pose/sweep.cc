#include "server/pose/sweep.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace wayfix {
namespace {

// Each costs about 0.2 ms.
constexpr int kVantages = 24;
constexpr int kVantagesNearHint = 18;

// How far from the centre a useful vantage may be, at first and with each frame that passes.
constexpr double kReachM = 1.5;
constexpr double kReachPerFrameM = 0.03;
constexpr double kSeenWeight = 0.25;  // Place recognition has had its turn at these.

constexpr double kUsualDepthM = 2.5;

struct Area {
  cv::Vec3d centre;
  double reach_m = 0;
  double depth_m = 0;  // Of what the views there are taken to look at.
};

double Weight(const Vantage& vantage, const Area& area) {
  const Rigid3& map_from_camera = vantage.view->map_from_camera;
  cv::Vec3d eye = map_from_camera.translation;
  if (vantage.orbited) {
    const cv::Vec3d sight = map_from_camera.rotation * cv::Vec3d(0, 0, area.depth_m);
    eye += sight - RotationFromAxisAngle({0, 0, OrbitAngle(vantage.view->id)}) * sight;
  }
  const double distance = cv::norm(eye - area.centre) / area.reach_m;
  return (vantage.orbited ? 1 : kSeenWeight) / (1 + std::pow(distance, 4));
}

// Systematic sampling by weight. Successive turns shift the samples by the golden ratio, so each
// falls in the widest gap that the others left.
void Sample(const Structure& views, const Area& area, int count, double turn,
            std::vector<Vantage>& sweep) {
  std::vector<Vantage> vantages;
  std::vector<double> cumulative;
  double total = 0;
  std::vector<const Keyframe*> near = views.Near(area.centre);
  // Alike vantages side by side, so that one frame's samples differ.
  std::ranges::sort(near, {},
                    [](const Keyframe* view) { return std::pair(OrbitAngle(view->id), view->id); });
  for (const bool orbited : {false, true}) {
    for (const Keyframe* view : near) {
      total += Weight(vantages.emplace_back(Vantage{view, orbited}), area);
      cumulative.push_back(total);
    }
  }
  double next = std::fmod(turn * std::numbers::phi, 1.0);
  for (std::size_t i = 0; i < vantages.size(); ++i) {
    if (cumulative[i] * count <= next * total) continue;
    sweep.push_back(vantages[i]);
    ++next;
  }
}

}  // namespace

std::vector<Vantage> ChooseSweep(const PoseInput& input) {
  std::vector<Vantage> sweep;
  // Without a hint to count frames, the frame's own content varies the turn.
  const double turn = input.hint ? static_cast<double>(input.hint->frames_missed)
                                 : cv::norm(input.frame.grey, cv::NORM_L1);
  if (input.hint) {
    const VerifiedPose& last = input.hint->pose;
    Sample(*input.views,
           {last.map_from_camera.pose.translation, kReachM + kReachPerFrameM * turn, last.depth_m},
           kVantagesNearHint, turn, sweep);
  }
  for (const ViewId id : input.place.similar_views) {
    const Keyframe* view = input.views->Find(id);
    if (view == nullptr) continue;
    Sample(*input.views, {view->map_from_camera.translation, 2 * kReachM, kUsualDepthM},
           kVantages - static_cast<int>(sweep.size()), turn, sweep);
    break;
  }
  return sweep;
}

}  // namespace wayfix
