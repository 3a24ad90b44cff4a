#pragma once

#include <optional>
#include <string>

namespace wayfix::client {

enum class Truth {
  kUnlabelled,  // Nothing says where the frame was taken, so it is not scored.
  kMapped,
  kUnmapped,  // Taken somewhere that the map does not cover.
};

struct PoseError {
  double distance_m = 0;
  double angle_deg = 0;
};

// One frame's result beside the truth.
struct Trial {
  std::string source;
  Truth truth = Truth::kUnlabelled;
  std::string true_place;
  // The belief has nothing to go on here: the frame starts a recording, returns
  // to the map, or follows a jump.
  bool starts_afresh = false;

  std::string status;  // In words: "localized", "unknown place".
  bool localized = false;
  std::string best_place;  // Empty if there was no candidate.
  std::string best_view;
  double probability = 0;
  // The best candidate is the true place or, at a boundary, a view taken at the
  // same spot on its other side.
  bool right = false;
  // Rank, from 1, of the first candidate whose view was taken at the same spot.
  std::optional<int> right_view_rank;

  std::string vote_leader;  // Empty if nothing voted.
  bool unanimous = false;   // The leader has every vote that it could have.

  bool has_true_pose = false;
  std::optional<PoseError> pose_error;
  double latency_ms = 0;
};

}  // namespace wayfix::client
