// The landmark stage of a frame's way, in the order that the pipeline calls it. Pure functions: no
// threads, disk or clock. After a conflict, MatchLandmarks and LearnLandmarks run again on the same
// LandmarkCandidates.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "common/parameters.h"
#include "server/map/place_answer.h"
#include "server/map/pose_belief.h"
#include "server/map/shard.h"

namespace wayfix {

struct LandmarkOptions {
  void ReadFrom(ParameterReader& reader);
};

// What a stream remembers from frame to frame. A value.
struct LandmarkMemory {};

struct LandmarkContext {
  const Frame& frame;
  const Features& features;  // Of the whole frame; the pose stage shares them.
  const Topology& topology;
  const PlaceFinder& place_finder;
  const ShardReader& shards;
  const PoseBelief* pose_belief;  // Null if the robot sent none.
  const LandmarkMemory& memory;
  const LandmarkOptions& options;
  bool learning = false;
};

// Attention's winners with their segmentations.
struct LandmarkCandidates {};
LandmarkCandidates FindLandmarkCandidates(const LandmarkContext& context);

struct LandmarkMatches {
  std::vector<LandmarkEvidence> evidence;
  int shards_searched = 0;
  int landmarks_searched = 0;
};
absl::StatusOr<LandmarkMatches> MatchLandmarks(const LandmarkContext& context,
                                               const LandmarkCandidates& candidates,
                                               std::span<const WeightedPlace> leading_places);

struct LandmarkReport {
  LandmarkId id;
  bool added = false;
  PlaceId place;
  float score = 0;
  int inliers = 0;
  cv::Rect2f box;  // In the frame's pixels.
  Weights weights;
  std::optional<cv::Vec3d> position;
};

struct ForgottenLandmark {
  enum class Reason { kMissed, kMoved, kShardFull, kMerged };

  LandmarkId id;
  PlaceId place;
  Reason reason = Reason::kMissed;
  LandmarkId merged_into;
};

struct LearningContext {
  const PlaceAnswer& place;
  std::optional<Rigid3> verified_map_from_camera;
  std::string_view robot;
  Timestamp now;  // Unix time.
  int shard_capacity = 0;
  std::function<LandmarkId()> new_id;
};

struct LandmarkOutcome {
  std::vector<LandmarkReport> reports;
  std::vector<ForgottenLandmark> forgotten;
  LandmarkChanges changes;
  LandmarkMemory memory;
  std::string_view not_adding;  // Why nothing may be added here, if so. A literal.
};

// Reports the sightings and, if `context.learning`, works out what they change.
absl::StatusOr<LandmarkOutcome> LearnLandmarks(const LandmarkContext& context,
                                               const LandmarkCandidates& candidates,
                                               const LandmarkMatches& matches,
                                               const LearningContext& learning);

}  // namespace wayfix
