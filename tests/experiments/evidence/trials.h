// The maps and drives that the evidence model is fitted on and judged by.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/camera.h"
#include "common/image.h"

namespace wayfix::fitting {

// A photograph, and the truth about it.
struct Shot {
  std::function<FrameData()> load;
  std::string area;  // Shots of different areas have nothing in common.
  // On a route whose traversals match frame for frame, a frame is taken to be one metre.
  Rigid3 map_from_camera;
  std::string place;  // Empty leaves it to training.
};

using Shots = std::vector<Shot>;

enum class Relation {
  kSameSpot,
  kNear,  // Too close to call a fix there wrong, and too far to ask for one.
  kElsewhere,
};

struct Tolerance {
  double metres = 0;
  double degrees = 0;
};

struct Drive {
  Shots shots;
  bool in_order = true;   // Otherwise each frame is judged alone.
  double importance = 1;  // Of each frame in the fit, beside the trial's others.
};

struct Trial {
  Relation Relate(const Shot& a, const Shot& b) const;

  std::string site;  // What is left out together.
  std::string name;
  Shots survey;
  std::vector<Drive> drives;
  Tolerance same_spot;
  Tolerance near;
  // If set, the survey is given its poses, and the drives ask for theirs.
  std::optional<Calibration> calibration;
  bool with_range = false;
  // The routes by night and in winter have no poses. Some stand in for maps that have, on which a
  // pose is sought in vain, so that the fit learns how little that says in another light.
  bool as_if_posed = false;
  double right_pose_m = 0.5;
  // Tells a site's kinds of trial apart. Each kind counts alike in the fit, times its importance.
  std::string kind;
  double importance = 1;
};

// `data` is laid out as docs/accuracy.md says. The rendered buildings are written to `scratch`.
absl::StatusOr<std::vector<Trial>> ListTrials(const std::filesystem::path& data,
                                              const std::filesystem::path& scratch);

}  // namespace wayfix::fitting
