#pragma once

#include <string>
#include <vector>

#include "common/camera.h"
#include "server/engine/worker_pool.h"
#include "server/pipeline/options.h"

namespace wayfix {

struct StreamSetup {
  std::string map;
  std::string robot;  // May be empty.
  std::string owner;  // Who opened it. Nobody else's stream can replace it.
  std::vector<Camera> cameras = {{}};
  Pacing pacing = Pacing::kLive;
  PipelineOptions options;
};

}  // namespace wayfix
