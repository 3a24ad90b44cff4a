#pragma once

#include <optional>

#include <absl/status/status.h>

#include "client/recording/recording.h"

namespace wayfix::client {

// That of the first frame which can be read, before it is turned upright.
std::optional<cv::Size> FindStoredSize(const Recording& recording);

// A calibration and poses describe one camera, so this gives a recording that has any of them one
// orientation for all its frames, and turns them with it. They are the sensor's, unless the
// calibration has the upright picture's shape.
absl::Status TurnCameraUpright(Recording& recording);

}  // namespace wayfix::client
