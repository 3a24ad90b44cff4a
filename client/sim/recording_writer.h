#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "client/sim/building.h"
#include "client/sim/camera_mount.h"
#include "client/sim/conditions.h"
#include "client/sim/route.h"

namespace wayfix::client::sim {

enum class RangeOutput { kNone, kDepth, kRightImage };

struct RecordingOptions {
  CameraMount camera;
  RangeOutput range = RangeOutput::kDepth;
  double baseline_m = 0.12;
  // Adds moving/, with Picture::moving for each frame.
  bool moving_masks = false;

  absl::Status Validate() const;
};

// The part of a drive that lies on one floor.
struct Leg {
  const Building* floor = nullptr;
  std::vector<Waypoint> route;
  Conditions conditions;
  std::string name_suffix;  // Follows each frame's number in its file names.
};

// Renders a drive as an ordinary recording: rgb/, depth/ or right/, poses.txt, odometry.txt,
// camera.yaml and labels.csv. Frames in the unmapped wing are labelled with its places' names. The
// first leg's conditions seed the odometry. Creates `folder`, and refuses one that holds anything.
// `on_frame` is called after each frame.
absl::Status WriteRecording(const std::vector<Leg>& legs, const RecordingOptions& options,
                            const std::filesystem::path& folder,
                            const std::function<void()>& on_frame);

// A drive of one leg.
absl::Status WriteRecording(
    const Building& building, const std::vector<Waypoint>& route, const Conditions& conditions,
    const RecordingOptions& options, const std::filesystem::path& folder,
    const std::function<void()>& on_frame = [] {});

// Creates a folder, or accepts an empty one.
absl::Status CreateEmptyFolder(const std::filesystem::path& folder);

}  // namespace wayfix::client::sim
