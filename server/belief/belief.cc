#include "server/belief/belief.h"

#include <algorithm>

#include "server/belief/motion.h"

namespace wayfix {
namespace {

// A frame this like the camera's last evidence repeats it: the robot has hardly moved.
constexpr float kRepeatSimilarity = 0.62F;
// A pose belief that is sure of a place makes it this many times as likely as the others.
constexpr double kPoseBeliefOdds = 20;
// A camera has recognised the map if a station's margin comes this close to a mirage's.
constexpr double kSightSlack = 0.3;
constexpr double kExpectedProbability = 0.01;
constexpr double kMinTrust = 0.05;
// The usual margin follows the frames that are this surely on the map. Between them it fades, since
// the light may have changed.
constexpr double kSureOffMap = 0.05;
constexpr double kUsualMarginGain = 0.08;
constexpr double kUsualMarginFading = 0.003;

std::map<PlaceId, double> FactorsOf(std::span<const WeightedPlace> pose_belief) {
  std::map<PlaceId, double> factors;
  for (const WeightedPlace& entry : pose_belief) {
    factors.try_emplace(entry.place, 1).first->second += (kPoseBeliefOdds - 1) * entry.weight;
  }
  return factors;
}

// Weights the places by a pose belief, or with a `power` of -1 takes that back. It says nothing of
// whether the camera can recognise them, so the chance of being off the map stays.
void Weight(std::span<const WeightedPlace> pose_belief, int power, Distribution& distribution) {
  if (pose_belief.empty()) return;
  const std::map<PlaceId, double> factors = FactorsOf(pose_belief);
  const auto factor = [&](PlaceId place) {
    const auto found = factors.find(place);
    return found == factors.end() ? 1 : std::pow(found->second, power);
  };
  double weighted = distribution.anywhere;
  for (const WeightedPlace& entry : distribution.Places()) {
    weighted += entry.weight * factor(entry.place);
  }
  const double shrink = (1 - distribution.OffMap()) / weighted;
  distribution.anywhere *= shrink;
  distribution.Scale([&](PlaceId place) { return shrink * factor(place); });
  distribution.Tidy();
}

// Names, out of "anywhere", the places and views of a pose belief, so that they can be weighted.
void Name(std::span<const WeightedPlace> pose_belief, const ViewIndex& index,
          Distribution& distribution) {
  const double unnamed = distribution.anywhere / kPoseBeliefOdds;
  for (const WeightedPlace& entry : pose_belief) {
    if (index.route().StationsOf(entry.place).empty()) continue;
    const double probability = unnamed * entry.weight;
    distribution.anywhere -= probability;
    const int station = index.StationOf(entry.view);
    const double at_view = station == kNoStation ? 0 : probability / 2;
    distribution.somewhere_in[entry.place] += probability - at_view;
    distribution.Add(index, station, at_view, kUsualSpeed);
  }
}

}  // namespace

const Distribution& Belief::Expect(const Frame& frame, const FrameCode* code,
                                   const PoseBelief* pose_belief, const ViewIndex& index,
                                   const Topology& topology) {
  const double frames = FramesSinceLast(frame);
  CameraState& camera = cameras_[frame.camera];
  distribution_ = distribution_.For(index);
  const bool repeats = code != nullptr && camera.last_evidence &&
                       code->Similarity(*camera.last_evidence) >= kRepeatSimilarity;
  use_ = !repeats ? Use::kAdd : last_camera_ == frame.camera ? Use::kReplaceLast : Use::kIgnore;
  if (use_ == Use::kIgnore) return distribution_;

  if (use_ == Use::kAdd) {
    // The robot's estimate is itself a running one, so a new one replaces the last.
    if (pose_belief != nullptr) Weight(pose_belief_, -1, distribution_);
    pose_belief_.clear();
    before_evidence_ = Predict(distribution_, frames, index, topology);
    camera.last_evidence.reset();
    last_camera_ = frame.camera;
  }
  distribution_ = before_evidence_.For(index);
  if (pose_belief != nullptr) pose_belief_ = pose_belief->places;
  Name(pose_belief_, index, distribution_);
  Weight(pose_belief_, 1, distribution_);
  return distribution_;
}

void Belief::Absorb(int camera, const FrameCode& code, std::span<const Comparison> comparisons,
                    const Warp& warp, const ViewIndex& index) {
  CameraState& state = cameras_[camera];
  state.warp = warp;
  if (use_ == Use::kIgnore) return;
  const bool sees = !comparisons.empty() &&
                    comparisons.front().margin >= MirageMargin(index.route()) - kSightSlack;
  if (use_ == Use::kAdd) {
    state.last_evidence = code.signs;
    pictures_ = std::min(2, pictures_ + 1);
    for (auto& [id, other] : cameras_) other.sight *= id == camera ? 0.5 : 0.9;
    // One that contradicts the other cameras earns no trust by it.
    if (sees && (is_new() || distribution_.At(index.route(), comparisons.front().hit.station) >=
                                 kExpectedProbability)) {
      state.sight += 0.5;
    }
  }
  distribution_ = Update(distribution_, comparisons,
                         {.trust = TrustIn(camera), .usual_margin = state.usual_margin}, index);
  if (use_ != Use::kAdd) return;
  if (sees && distribution_.OffMap() < kSureOffMap) {
    const double gain = state.usual_margin == 0 ? 1 : kUsualMarginGain;
    state.usual_margin += gain * (comparisons.front().margin - state.usual_margin);
  } else {
    state.usual_margin *= 1 - kUsualMarginFading;
  }
}

Warp Belief::WarpOf(int camera) const {
  const auto found = cameras_.find(camera);
  return found == cameras_.end() ? Warp{} : found->second.warp;
}

// In the camera's usual intervals. Without capture times, the cameras take equal turns.
double Belief::FramesSinceLast(const Frame& frame) {
  CameraState& camera = cameras_[frame.camera];
  const auto seconds_since = [&](const std::optional<Timestamp>& earlier) {
    if (!earlier || !frame.capture_time) return -1.0;
    return (static_cast<double>(frame.capture_time->count()) - earlier->count()) / 1e9;
  };
  const double own_s = seconds_since(camera.capture_time);
  const double any_s = seconds_since(capture_time_);
  double frames = 1.0 / cameras_.size();
  if (own_s > 0) {
    if (camera.interval_s == 0) camera.interval_s = own_s;
    frames = std::max(0.0, any_s) / camera.interval_s;
    // One long gap hardly changes what is usual.
    camera.interval_s += 0.2 * (std::min(own_s, 3 * camera.interval_s) - camera.interval_s);
  }
  camera.capture_time = frame.capture_time;
  if (any_s >= 0 || own_s <= 0) capture_time_ = frame.capture_time;
  return std::min(frames, 1000.0);
}

// A rear camera on a route mapped forwards sees nothing known, and must not outvote the front one.
double Belief::TrustIn(int camera) const {
  double best_sight = 0;
  for (const auto& [id, state] : cameras_) best_sight = std::max(best_sight, state.sight);
  return (cameras_.at(camera).sight + kMinTrust) / (best_sight + kMinTrust);
}

}  // namespace wayfix
