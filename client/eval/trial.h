#pragma once

#include <optional>
#include <string>

#include <opencv2/core/matx.hpp>

namespace wayfix::client {

enum class Truth {
  kUnlabelled,  // Nothing says where the frame was taken, so it is not scored.
  kMapped,
  kUnmapped,  // Taken somewhere that the map does not cover.
};

// What a robot got from a frame.
enum class Outcome {
  kRightFix,
  kWrongFix,
  kMiss,       // No fix, where the map could have given one.
  kRefusal,    // No fix, off the map.
  kNotScored,  // The truth is unknown, or a fix and a refusal are both fair.
};

struct PoseError {
  double distance_m = 0;
  double angle_deg = 0;
};

// One frame's result beside the truth.
struct Trial {
  Outcome outcome() const {
    if (localized) {
      if (truth == Truth::kUnlabelled && !pose_error) return Outcome::kNotScored;
      return right ? Outcome::kRightFix : Outcome::kWrongFix;
    }
    if (truth == Truth::kUnlabelled) return has_true_pose ? Outcome::kNotScored : Outcome::kMiss;
    return truth == Truth::kMapped ? Outcome::kMiss : Outcome::kRefusal;
  }

  std::string source;
  Truth truth = Truth::kUnlabelled;
  std::string true_place;
  // The belief has nothing to go on here: the frame starts a recording, returns
  // to the map, or follows a jump.
  bool starts_afresh = false;

  std::string status;  // In words: "localized", "unknown place".
  std::string reason;  // The server's, for a frame without a fix.
  bool localized = false;
  std::string best_place;  // Empty if there was no candidate.
  std::string best_view;
  double probability = 0;
  // The pose is at the true spot or, without one, the best candidate is the true place or a view
  // taken at the same spot. It must also face the right way.
  bool right = false;
  std::string mistake;  // How an answer that is not right is wrong, in words.
  // Rank, from 1, of the first candidate whose view was taken at the same spot.
  std::optional<int> right_view_rank;

  std::string vote_leader;  // Empty if nothing voted.
  bool unanimous = false;   // The leader has every vote that it could have.

  bool has_true_pose = false;
  std::optional<PoseError> pose_error;
  std::optional<PoseError> tracked_error;
  double tracked_sigma_m = 0;
  double latency_ms = 0;

  // In the map's frame. The claim is the pose or, without one, the best candidate's view.
  std::optional<cv::Vec3d> true_position;
  std::optional<cv::Vec3d> claimed_position;
  std::optional<cv::Vec3d> tracked_position;
};

}  // namespace wayfix::client
