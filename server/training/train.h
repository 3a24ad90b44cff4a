#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "server/map/parts.h"
#include "server/map/topology.h"
#include "server/map/view.h"
#include "server/mapping/pass_summary.h"

namespace wayfix {

struct TrainingInput {
  const Topology& topology;
  std::span<const View> views;                                    // By id. Each has a place.
  std::function<absl::StatusOr<ViewPixels>(ViewId)> read_pixels;  // Thread-safe.
  PartStore& parts;
  const Manifest* previous = nullptr;  // Its parts are reused where they still hold.
  int threads = 1;                     // The model does not depend on this.
  std::function<void(std::string_view stage, int done, int total)> progress;  // Thread-safe.
  std::stop_token stop;
  std::map<ViewId, PartId> features;  // Views' features that are in `parts` already.
  std::set<PassId> refreshed;         // The passes that streams added.
};

struct TrainingReport {
  struct Confusion {
    PlaceId place;
    PlaceId mistaken_for;
    double share = 0;  // Of the place's held-out views.
  };

  std::vector<Confusion> confusions;
  std::vector<PlaceId> need_more_views;
  std::vector<PlaceId> seen_one_way;
  std::vector<PassSummary> passes;    // By pass.
  std::vector<std::string> warnings;  // About where the survey lies. See FindSurveyWarnings.
  Parameters chosen;                  // What tuning settled on.
  int parts_trained = 0;
  int parts_reused = 0;
};

struct TrainedModel {
  Manifest manifest;  // The caller gives it its version.
  TrainingReport report;
};

// Refuses bad parameters at once, before any view is uploaded or read.
absl::Status ValidateTrainingSettings(const TrainingSettings& settings);

// Writes the parts of a model for the input's views. The same input and settings give the same
// parts. Returns Cancelled within a second of a request to stop.
absl::StatusOr<TrainedModel> Train(const TrainingInput& input, const TrainingSettings& settings);

}  // namespace wayfix
