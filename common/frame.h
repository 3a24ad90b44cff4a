#pragma once

#include <chrono>
#include <optional>

#include "common/camera.h"

namespace wayfix {

// Since the epoch of whichever clock the name says: the robot's for captures, Unix for the server.
using Timestamp = std::chrono::nanoseconds;

// A decoded frame as every stage sees it: 8 bits, free of lens distortion, with at most
// kMaxFramePixels. All its images have one size.
struct Frame {
  cv::Mat1b grey;
  cv::Mat3b color;    // BGR. Empty for a grey camera, or where colour was not asked for.
  cv::Mat1f depth_m;  // Along the optical axis, 0 where unknown. Empty without range.
  // False where disparity came without a calibration: depth is then right only up to scale.
  bool depth_is_metric = true;
  std::optional<Pinhole> pinhole;  // For this size.
  std::optional<Rigid3> base_from_camera;
  int camera = 0;  // Which of the stream's cameras.
  std::optional<Timestamp> capture_time;
};

inline constexpr int kMaxFramePixels = 640 * 480;

}  // namespace wayfix
