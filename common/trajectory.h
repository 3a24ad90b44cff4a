#pragma once

#include <optional>
#include <vector>

#include "common/frame.h"

namespace wayfix {

// One line of a pose file. Its format may lack either part.
struct StampedPose {
  std::optional<Timestamp> time;
  std::optional<Rigid3> pose;
};

// Poses sampled on a clock of their own.
class Trajectory {
 public:
  // Passes over entries that lack a time or a pose. A gap of over 250 ms is a loss of tracking.
  explicit Trajectory(std::vector<StampedPose> poses);
  // For the poses of frames, which may be seconds apart: a gap must also span three usual steps.
  static Trajectory OfFrames(std::vector<StampedPose> poses);

  // Interpolates. Empty outside the samples, and where tracking dropped out.
  std::optional<Rigid3> At(Timestamp time) const;
  // The pose `seconds` later than `time`, or earlier if they are negative.
  std::optional<Rigid3> After(Timestamp time, double seconds) const;

 private:
  std::vector<StampedPose> poses_;  // By time.
  std::chrono::duration<double> longest_gap_{0.25};
};

}  // namespace wayfix
