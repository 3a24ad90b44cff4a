// The pose stage of the pipeline. It proposes poses and measures their cues, and leaves it to the
// evidence model to judge them.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "common/frame.h"
#include "server/geometry/frame_index.h"
#include "server/geometry/position_sigma.h"
#include "server/map/point_match.h"
#include "server/pose/pose_cues.h"
#include "server/pose/pose_options.h"
#include "server/structure/structure.h"

namespace wayfix {

struct PoseHypothesis {
  UncertainPose map_from_camera;
  int inliers = 0;     // Separate spots of the frame that agree with it.
  double depth_m = 0;  // Their median depth.
  PoseCues cues{};
  double log_odds = 0;  // The log odds that it is right, by PoseQuery::judge.
  // The inliers, for giving landmarks their positions in a frame without range.
  std::vector<PointMatch> points;
};

// A camera's last reported pose, however long ago, or where odometry has taken it since. It says
// where to look first.
struct LastPose {
  Rigid3 map_from_camera;
  double depth_m = 0;
  std::int64_t frames_missed = 0;  // That camera's frames without a pose since, or as many as
                                   // would leave it as uncertain.
};

// Where to look first if odometry predicts this pose, for a scene about `depth_m` away.
LastPose PredictedPose(const UncertainPose& map_from_camera, double depth_m,
                       const PoseOptions& options);

struct PoseQuery {
  const Frame& frame;  // With a pinhole.
  const FrameIndex& index;
  const Structure* structure;  // Null for a map of landmarks alone.
  // A view for each separate location where the camera may well be. Each is tried, unless a
  // verified pose already lies at it.
  std::span<const ViewId> likely_views;
  std::span<const ViewId> similar_views;  // Best first; tried only while no pose is verified.
  std::span<const PointMatch> landmark_points;
  std::optional<LastPose> last;
  const PoseOptions& options;
  // The log odds that a pose with these cues is right. One is verified from `verified_log_odds` on.
  std::function<double(const PoseCues&)> judge;
  double verified_log_odds = 0;
};

struct PoseFindings {
  // Likeliest first, verified or not. No two are the same pose.
  std::vector<PoseHypothesis> hypotheses;
  std::vector<ViewId> tried_views;  // Those of the query that are keyframes, and were matched.
};

// The same query gives the same findings. Fails only if a part of the model cannot be read.
absl::StatusOr<PoseFindings> FindPoses(const PoseQuery& query);

}  // namespace wayfix
