#pragma once

#include "common/parameters.h"

namespace wayfix {

struct PoseOptions {
  void ReadFrom(ParameterReader& reader) {
    reader.Read("pose_max_sigma_m", max_sigma_m, 0.001, 100);
  }

  // A pose whose position is less certain than this is not reported.
  double max_sigma_m = 0.25;
};

}  // namespace wayfix
