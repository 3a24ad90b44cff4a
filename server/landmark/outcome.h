#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/landmark/memory.h"
#include "server/map/shard.h"

namespace wayfix {

struct LandmarkReport {
  LandmarkId id;
  bool added = false;
  PlaceId place;
  float score = 0;
  int inliers = 0;
  cv::Rect2f box;   // In the frame's pixels.
  Weights weights;  // As stored after this frame.
  std::optional<cv::Vec3d> position;
  std::string name;
  std::optional<cv::Vec3d> position_in_camera;  // Metres, as this frame shows it.
  bool moved = false;                           // It is named, and not at `position`.
};

struct ForgottenLandmark {
  enum class Reason { kMissed, kMoved, kShardFull, kMerged };

  LandmarkId id;
  PlaceId place;
  Reason reason = Reason::kMissed;
  LandmarkId merged_into;
};

struct LandmarkOutcome {
  std::vector<LandmarkReport> reports;
  std::vector<ForgottenLandmark> forgotten;
  LandmarkChanges changes;
  LandmarkMemory memory;        // For the stream's next frame.
  std::string_view not_adding;  // Why nothing may be added here; empty if it may. A literal.
};

}  // namespace wayfix
