#pragma once

#include <absl/status/statusor.h>

#include "server/belief/tracker.h"
#include "server/evidence/evidence.h"
#include "server/landmark/options.h"
#include "server/place/search/place_options.h"
#include "server/pose/pose_options.h"

namespace wayfix {

enum class LandmarkMode { kOff, kRecognize, kLearn };

struct PipelineOptions {
  // InvalidArgument names a parameter that is unknown or out of range.
  absl::Status Set(Parameters parameters);

  LandmarkMode mode = LandmarkMode::kRecognize;
  bool independent = false;  // Nothing is remembered from one frame to the next.
  bool refresh = false;      // Frames may be kept as views, and so are decoded in colour.
  PlaceOptions place;
  PoseOptions pose;
  TrackerOptions tracker;
  LandmarkOptions landmarks;
  const EvidenceModel* evidence = &FittedEvidence();
};

}  // namespace wayfix
