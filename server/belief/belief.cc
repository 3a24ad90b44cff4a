#include "server/belief/belief.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

namespace wayfix {
namespace {

// The weight of each new frame in a camera's running means.
constexpr double kCameraGain = 0.3;
// The trust in a camera that never recognises the map, relative to one that always does.
constexpr double kLeastTrust = 0.05;

}  // namespace

void Belief::Advance(const Moment& moment, const RouteGraph& route, const Topology& topology,
                     const MotionModel& motion) {
  Elapsed elapsed{.intervals = IntervalsSinceLast(moment)};
  moment_ = moment;
  if (moment.travel) elapsed.travel = travel_ += *moment.travel;
  if (!moment.repeats) {
    travel_ = 0;
    before_picture_ =
        picture_camera_
            ? Predict(distribution_.For(route), elapsed, route, topology, motion)
            : Distribution{.anywhere = 1 - motion.starts_off_map, .off_map = motion.starts_off_map};
    distribution_ = before_picture_;
    picture_camera_ = moment.camera;
  } else {
    distribution_ = (picture_camera_ == moment.camera ? before_picture_ : distribution_).For(route);
  }
}

void Belief::Absorb(Evidence evidence, const RouteGraph& route) {
  const double weight = trust();
  if (!moment_.repeats) {
    // How well the frame fits where the stream would be, if it is on the map. A camera that
    // contradicts the others earns no trust.
    double explained = 0;

    for (const auto& [station, log_ratio] : evidence.stations) {
      explained += distribution_.At(route, station) * std::exp(log_ratio);
    }
    explained /= std::max(1e-9, 1 - distribution_.off_map);
    double& hit_rate = cameras_.at(moment_.camera).hit_rate;
    for (auto& [id, camera] : cameras_) camera.hit_rate *= 1 - kCameraGain / cameras_.size();
    hit_rate += kCameraGain / cameras_.size() * explained / (explained + 1);
  }
  for (Evidence::Entry& entry : evidence.stations) entry.log_ratio *= weight;
  evidence.elsewhere *= weight;
  distribution_ = Update(distribution_, evidence, route);
}

void Belief::Adopt(const std::map<PlaceId, double>& odds) {
  distribution_ = Favour(std::move(distribution_), odds);
  before_picture_ = Favour(std::move(before_picture_), odds);
}

// A rear camera on a route mapped forwards sees nothing known, and must not outvote the front one.
double Belief::trust() const {
  // A repeated picture cannot replace its earlier evidence once another camera's has been absorbed.
  if (picture_camera_ != moment_.camera) return 0;
  double best_hit_rate = 0;
  for (const auto& [id, camera] : cameras_)
    best_hit_rate = std::max(best_hit_rate, camera.hit_rate);
  const double floor = kLeastTrust / cameras_.size();
  return (cameras_.at(moment_.camera).hit_rate + floor) / (best_hit_rate + floor);
}

// Without capture times, the cameras take equal turns.
double Belief::IntervalsSinceLast(const Moment& moment) {
  Camera& camera = cameras_[moment.camera];
  const auto seconds_since = [&](const std::optional<Timestamp>& earlier) {
    if (!earlier || !moment.capture_time) return -1.0;
    return std::chrono::duration<double>(*moment.capture_time - *earlier).count();
  };
  const double own_s = seconds_since(camera.capture_time);
  const double any_s = seconds_since(capture_time_);
  double intervals = 1.0 / cameras_.size();
  if (own_s > 0) {
    if (camera.interval_s == 0) camera.interval_s = own_s;
    intervals = std::max(0.0, any_s) / camera.interval_s;
    // The interval is clamped, so that one long gap hardly changes the usual one.
    camera.interval_s += kCameraGain * (std::min(own_s, 2 * camera.interval_s) - camera.interval_s);
  }
  camera.capture_time = moment.capture_time;
  if (any_s >= 0 || own_s <= 0) capture_time_ = moment.capture_time;
  return intervals;
}

}  // namespace wayfix
