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

// Where a stream is, from all its cameras. A value; a new one knows nothing. It survives a change
// of model. Each frame is Advance, then Absorb unless it shows nothing.
class Belief {
 public:
  // Moves on to the frame, after which distribution() is its prior.
  void Advance(const Moment& moment, const RouteGraph& route, const Topology& topology,
               const MotionModel& motion = {});
  void Absorb(Evidence evidence, const RouteGraph& route);
  // Keeps for good what was known from outside, as by Favour.
  void Adopt(const std::map<PlaceId, double>& odds);

  const Distribution& distribution() const { return distribution_; }
  // How much the evidence of the frame advanced to will count, from 0 to 1.
  double trust() const;

 private:
  struct Camera {
    std::optional<Timestamp> capture_time;
    double interval_s = 0;  // Its usual one; 0 until known.
    double sight = 0;       // How often it has lately recognised the map, from 0 to 1.
  };

  double IntervalsSinceLast(const Moment& moment);

  Distribution distribution_;
  Distribution before_picture_;  // As it was before the evidence of the last new picture.
  std::map<int, Camera> cameras_;
  Moment moment_;
  double travel_ = 0;                  // Since the last new picture.
  std::optional<int> picture_camera_;  // That took the last new picture.
  std::optional<Timestamp> capture_time_;
};

}  // namespace wayfix
