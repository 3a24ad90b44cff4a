#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/belief/tracker.h"
#include "server/landmark/outcome.h"
#include "server/map/place_answer.h"
#include "server/pose/find_poses.h"

namespace wayfix {

// All that the pipeline says about a frame.
struct FrameAnswer {
  PlaceAnswer place;
  std::optional<PoseHypothesis> pose;
  std::optional<TrackedPose> tracked;
  std::string_view interruption;  // What interrupted tracking, as a string literal.
  std::string reason;             // Why a frame that a model looked at is no fix.
  std::string no_pose_reason;     // Why a fix has no pose.
  std::vector<LandmarkReport> landmarks;
  std::vector<ForgottenLandmark> forgotten;
  int shards_searched = 0;
  int landmarks_searched = 0;
  std::string_view not_adding;  // Why a learning stream may add nothing here, as a string literal.
  bool contradicts_pose_belief = false;
  // False for a picture that is blank or repeats the last, as a parked robot's do.
  bool shows_something_new = false;
  // Where the pose, the pose belief or the landmarks put the camera, if any of them does.
  PlaceId witnessed_place;
};

}  // namespace wayfix
