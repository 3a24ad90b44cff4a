#pragma once

#include <string>

namespace wayfix {

// What training found when it last solved the poses of a pass's views that had none.
struct PassSolution {
  int loops_closed = 0;  // Stretches along which the pass meets itself or another again.
  double drift_m = 0;    // The widest gap that one of them closed.
  // Why views were left without a pose, and what would give them one. Empty if none was.
  std::string finding;
  bool contradicted = false;  // Its odometry plainly does not fit its pictures.
  // The data that its poses were solved from has changed, so the next training solves them again.
  bool outdated = false;

  bool operator==(const PassSolution&) const = default;
};

}  // namespace wayfix
