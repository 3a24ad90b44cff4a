#pragma once

#include <array>
#include <string>

#include "tests/experiments/evidence/runs.h"

namespace wayfix::fitting {

// What robots were told over some frames.
class Figures {
 public:
  static constexpr const char* kColumns =
      "Frames | Right fixes, % of surveyed frames | Wrong, % of fixes | Fixes, % of frames off the "
      "map | "
      "Calibration error, points | Poses, % of surveyed frames | Wrong, % of poses";

  void Add(const RecordedFrame& frame, const Outcome& outcome);
  bool empty() const { return frames_ == 0; }
  std::string Row() const;

 private:
  int frames_ = 0;
  int surveyed_ = 0;
  int found_ = 0;
  int fixes_ = 0;
  int wrong_ = 0;
  int off_map_ = 0;
  int false_fixes_ = 0;
  int posed_ = 0;
  int poses_ = 0;
  int wrong_poses_ = 0;
  std::array<double, 10> excess_probability_{};  // Over the count of right answers, by tenths.
};

}  // namespace wayfix::fitting
