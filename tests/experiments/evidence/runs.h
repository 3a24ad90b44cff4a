// Trains a trial's map in memory, drives the real pipeline through it, and keeps what it measured.
#pragma once

#include <memory>
#include <vector>

#include "server/belief/belief.h"
#include "server/evidence/evidence.h"
#include "server/pipeline/map_snapshot.h"
#include "tests/experiments/evidence/trials.h"

namespace wayfix::fitting {

struct TrialMap {
  const Trial* trial = nullptr;
  MapSnapshot snapshot;  // A view's id is its position in the survey, counted from 1.
};

absl::StatusOr<TrialMap> TrainMap(const Trial& trial);

struct LabelledPose {
  PoseCues cues{};
  bool right = false;
};

// What a robot was told about a frame, judged by the truth.
struct Outcome {
  bool fix = false;
  bool right = false;  // Of the first candidate.
  double probability = 0;
  bool posed = false;
  bool pose_right = false;
};

struct RecordedFrame {
  bool featureless = false;
  Moment moment;
  std::vector<Measurement> measurements;
  std::vector<Relation> relations;          // Of each measurement's station to the frame.
  Relation nearest = Relation::kElsewhere;  // Of any view to the frame.
  bool surveyed = false;  // Whether some view is of the same spot, and faces the same way.
  std::vector<LabelledPose> poses;
  Outcome outcome;
};

struct Run {
  const Trial* trial = nullptr;
  bool in_order = true;
  const RouteGraph* route = nullptr;
  const Topology* topology = nullptr;
  double importance = 1;
  std::vector<RecordedFrame> frames;
};

// One run for each of the trial's drives. `exhaustive` compares enough to replay other weights.
absl::StatusOr<std::vector<Run>> RunDrives(const TrialMap& map, const EvidenceModel& model,
                                           bool exhaustive);

}  // namespace wayfix::fitting
