#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/frame.h"
#include "common/image.h"
#include "server/map/pose_belief.h"
#include "server/pipeline/map_snapshot.h"

namespace wayfix {

struct NamedPlace {
  std::string name;
  double weight = 0;
  ViewId view;
};

// Poses are map_from_base.
using SentPoseBelief =
    std::variant<std::vector<NamedPlace>, UncertainPose, std::vector<WeightedPose>>;

// A frame as a robot sent it.
struct SentFrame {
  FrameData data;
  int camera = 0;
  std::optional<Timestamp> capture_time;
  std::optional<SentPoseBelief> pose_belief;
  std::string belief_map;  // The map that the robot says it is in. May be empty.
  std::optional<Rigid3> odom_from_base;
};

// Relates a pose belief to the map. InvalidArgument names what is wrong with it.
absl::StatusOr<PoseBelief> Interpret(const SentPoseBelief& sent,
                                     const std::optional<Rigid3>& base_from_camera,
                                     const MapSnapshot& map);

}  // namespace wayfix
