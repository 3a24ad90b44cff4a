#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "server/engine/limits.h"
#include "server/engine/maps/open_map.h"
#include "server/engine/streams/frame_queue.h"
#include "server/engine/streams/stream_setup.h"
#include "server/pipeline/pipeline.h"

namespace wayfix {

// What a stream's frames use in turn.
struct Workbench {
  Workbench(StreamSetup stream_setup, std::shared_ptr<OpenMap> open_map, const Limits& limits,
            WorkerPool& worker_pool);

  const StreamSetup setup;
  const std::shared_ptr<OpenMap> map;
  const int shard_capacity;
  WorkerPool& pool;

  std::vector<FrameDecoder> decoders;  // By camera.
  StreamMemory memory;
  // Landmark ids that the store has set aside for this stream.
  LandmarkId next_id;
  LandmarkId end_id;
};

// Takes one frame through the pipeline and commits what it learned. Call it on a worker, which it
// leaves whenever the store has to be waited for. `done` gets the result, on any thread, and must
// be quick; until then the run has `bench` to itself.
void RunFrame(QueuedFrame frame, Workbench& bench, std::function<void(FrameResult)> done);

}  // namespace wayfix
