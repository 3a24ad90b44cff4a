#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/eval/failures.h"
#include "client/eval/percentiles.h"
#include "client/eval/trial.h"

namespace wayfix::client {

// `count` frames out of `total`.
struct Share {
  int count = 0;
  int total = 0;

  void Add(bool counts);
  // Empty if `total` is zero.
  std::optional<double> fraction() const;
  bool operator==(const Share&) const = default;
};

// What a robot would get by acting on probabilities of `threshold` and more.
struct OperatingPoint {
  double threshold = 0;
  double precision = 0;
  double recall = 0;  // Of the mapped frames.
};

// The frames whose probability falls in one tenth of [0, 1].
struct CalibrationBin {
  double mean_probability = 0;
  Share right;
};

struct Recovery {
  Share recovered;  // Of the fresh starts.
  // Frames that passed before the first right fix, over those that had one.
  double mean_frames = 0;
  int most_frames = 0;
};

// docs/evaluation.md defines each figure.
struct Summary {
  int frames = 0;
  int unlabelled = 0;
  std::map<std::string, int> frames_by_status;

  Share right_fixes;
  Share place_accuracy;
  Share localized;
  Share wrong_fixes;
  Share false_fixes;
  Share fixes;                     // Of all frames, scored or not.
  std::map<int, Share> recall_at;  // Empty if no result names a view.

  Share vote_accuracy;
  Share wrong_when_unanimous;
  Share wrong_when_split;

  std::vector<OperatingPoint> curve;  // By falling threshold.
  double average_precision = 0;
  double recall_at_full_precision = 0;
  std::vector<CalibrationBin> calibration;  // Without the empty bins.
  double calibration_error = 0;
  Recovery recovery;

  Share posed;
  Share pose_within_25cm_10deg;
  Percentiles position_error_m;
  Percentiles angle_error_deg;

  Share tracked;
  Share tracked_within_1m_5deg;
  Share tracked_beyond_3_sigma;
  Percentiles tracked_error_m;
  Percentiles tracked_angle_error_deg;

  std::vector<FailureGroup> failures;
  Percentiles latency_ms;

  // In the order that the frames first name them.
  std::vector<std::string> places;
  // Mapped frames by true place, then best place ("" for no candidate).
  std::map<std::string, std::map<std::string, int>> confusion;

  int Confused(const std::string& truth, const std::string& answer) const;
};

// `trials` are in the order streamed.
Summary Summarize(std::span<const Trial> trials);

}  // namespace wayfix::client
