#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "client/recording/notes.h"
#include "common/trajectory.h"

namespace wayfix::client {

// A file of poses, odometry or times.
struct PoseTable {
  std::vector<StampedPose> lines;
  std::vector<std::string> frames;   // One for each line, if a column names them.
  bool header_puts_w_first = false;  // The poses already allow for it.
  double position_unit_m = 1;        // As the header states it. The poses do not allow for it.
  Notes notes;
};

// A header says what each column is, in a row or in a comment. Without one, a line is TUM's
// "time x y z qx qy qz qw", a 3x4 or 4x4 matrix with or without a time before it, or a time alone.
absl::StatusOr<PoseTable> ParsePoseTable(std::string_view text);

// Each line starts "nanoseconds, x, y, z, qw, qx, qy, qz".
absl::StatusOr<PoseTable> ParseEurocPoses(std::string_view text);

}  // namespace wayfix::client
