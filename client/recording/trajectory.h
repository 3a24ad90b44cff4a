#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "common/trajectory.h"

namespace wayfix::client {

// Rounds to microseconds, which is all that a double holds of a Unix time.
absl::StatusOr<Timestamp> ParseSeconds(const std::string& text);
absl::StatusOr<Timestamp> ParseNanoseconds(const std::string& text);

// `numbers` are a 3x4 or 4x4 matrix by rows, whose rotation must be one.
absl::StatusOr<Rigid3> PoseFromMatrix(const std::vector<double>& numbers);

// One line in TUM's format.
std::string FormatTumPose(Timestamp time, const Rigid3& pose);

}  // namespace wayfix::client
