// A Bayes filter over the route graph and "off the map". docs/places.md gives its equations.
#pragma once

#include <map>
#include <optional>

#include "common/frame.h"
#include "server/belief/motion.h"

namespace wayfix {

// What the filter knows of a frame, apart from its evidence.
struct Moment {
  int camera = 0;
  std::optional<Timestamp> capture_time;
  // Whether its picture is nearly the camera's last. Its errors are then the same too, so its
  // evidence replaces that picture's, and a parked robot grows no surer.
  bool repeats = false;
  std::optional<double> travel;  // Since the last frame, as in Elapsed.
};

// The probability of where a stream is, from all of its cameras. It is a copyable value, and stays
// valid when the model changes. For each frame call Advance, and then Absorb unless it is
// featureless.
class Belief {
 public:
  // The prediction step. Afterwards distribution() is the frame's prior.
  void Advance(const Moment& moment, const RouteGraph& route, const Topology& topology,
               const MotionModel& motion = {});
  void Absorb(Evidence evidence, const RouteGraph& route);
  // Applies outside knowledge, such as a pose belief, permanently. `odds` are as for Favour.
  void Adopt(const std::map<PlaceId, double>& odds);

  const Distribution& distribution() const { return distribution_; }
  // The exponent of the current frame's likelihood, from 0 to 1: τ in the equations.
  double trust() const;

 private:
  struct Camera {
    std::optional<Timestamp> capture_time;
    double interval_s = 0;  // Its usual time between frames; 0 until known.
    double hit_rate = 0;    // How often it has lately recognised the map, from 0 to 1.
  };

  double IntervalsSinceLast(const Moment& moment);

  Distribution distribution_;
  Distribution before_picture_;  // The distribution before the last new picture's evidence.
  std::map<int, Camera> cameras_;
  Moment moment_;
  double travel_ = 0;                  // Since the last new picture.
  std::optional<int> picture_camera_;  // The camera that took the last new picture.
  std::optional<Timestamp> capture_time_;
};

}  // namespace wayfix
