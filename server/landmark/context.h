// What the landmark stage is given for one frame.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "server/landmark/memory.h"
#include "server/landmark/options.h"
#include "server/map/place_answer.h"
#include "server/map/point_match.h"
#include "server/map/pose_belief.h"
#include "server/map/shard.h"

namespace wayfix {

struct LandmarkContext {
  const Frame& frame;
  const Features& features;  // Of the whole frame, strongest first; the pose stage shares them.
  const Topology& topology;
  const PlaceFinder& place_finder;
  const ShardReader& shards;
  const PoseBelief* pose_belief;  // Null if the robot sent none.
  const LandmarkMemory& memory;
  const LandmarkOptions& options;
  bool learning = false;

  const CameraMemory& camera() const { return memory.Of(frame.camera); }
};

// What is known of a frame once its place and pose have been decided.
struct LearningContext {
  const PlaceAnswer& place;
  std::optional<Rigid3> verified_map_from_camera;
  std::span<const PointMatch> verified_points;  // The inliers of that pose.
  std::string_view robot;
  Timestamp now;  // Unix time.
  int shard_capacity = 0;
  std::function<LandmarkId()> new_id;
};

}  // namespace wayfix
