#pragma once

#include <array>

namespace wayfix {

// Where a frame's time goes. The first and the last are the engine's.
enum Stage {
  kQueueStage,
  kDecodeStage,
  kPlaceStage,
  kFeaturesStage,
  kLandmarksStage,
  kPoseStage,
  kCommitStage,
};

inline constexpr std::array kStageNames = {"queue",     "decode", "place", "features",
                                           "landmarks", "pose",   "commit"};

}  // namespace wayfix
