#include "tests/experiments/evidence/figures.h"

#include <algorithm>
#include <cmath>

namespace wayfix::fitting {

void Figures::Add(const RecordedFrame& frame, const Outcome& outcome) {
  const auto count = [](int& total, bool holds) { total += holds ? 1 : 0; };
  const bool off_map = frame.nearest == Relation::kElsewhere;
  ++frames_;
  count(surveyed_, frame.surveyed);
  count(found_, frame.surveyed && outcome.fix && outcome.right);
  count(fixes_, outcome.fix);
  count(wrong_, outcome.fix && !outcome.right);
  count(off_map_, off_map);
  count(false_fixes_, off_map && outcome.fix);
  count(posed_, frame.surveyed && outcome.pose_right);
  count(poses_, outcome.posed);
  count(wrong_poses_, outcome.posed && !outcome.pose_right);
  excess_probability_[std::min(9, static_cast<int>(10 * outcome.probability))] +=
      outcome.probability - (outcome.right ? 1 : 0);
}

std::string Figures::Row() const {
  const auto percent = [](double part, int whole) {
    return whole == 0 ? std::string("-") : fmt::format("{:.1f}", 100 * part / whole);
  };
  double miscalibration = 0;
  for (const double excess : excess_probability_) miscalibration += std::abs(excess);
  return fmt::format("{} | {} | {} | {} | {} | {} | {}", frames_, percent(found_, surveyed_),
                     percent(wrong_, fixes_), percent(false_fixes_, off_map_),
                     percent(miscalibration, frames_), percent(posed_, poses_ == 0 ? 0 : surveyed_),
                     percent(wrong_poses_, poses_));
}

}  // namespace wayfix::fitting
