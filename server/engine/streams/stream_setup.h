#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/camera.h"
#include "server/engine/worker_pool.h"
#include "server/pipeline/options.h"

namespace wayfix {

// Where an earlier stream's tracking left off.
struct Resumption {
  std::string map;
  UncertainPose map_from_base;
  Rigid3 odom_from_base;
};

struct StreamSetup {
  // The first, and then the others.
  std::vector<std::string> Maps() const {
    std::vector<std::string> names = {map};
    names.insert(names.end(), also_maps.begin(), also_maps.end());
    return names;
  }

  std::string map;
  std::vector<std::string> also_maps;  // None is named twice.
  std::string robot;                   // May be empty.
  std::string owner;                   // Who opened it. Nobody else's stream can replace it.
  std::vector<Camera> cameras = {{}};
  Pacing pacing = Pacing::kLive;
  PipelineOptions options;
  std::optional<Resumption> resume;
};

}  // namespace wayfix
