#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "server/belief/map_belief.h"
#include "server/engine/limits.h"
#include "server/engine/maps/open_map.h"
#include "server/engine/streams/frame_queue.h"
#include "server/engine/streams/stream_refresher.h"
#include "server/engine/streams/stream_setup.h"
#include "server/pipeline/pipeline.h"

namespace wayfix {

// What a stream's frames use in turn.
struct Workbench {
  struct Map {
    std::shared_ptr<OpenMap> open;
    // Landmark ids that the store has set aside for this stream.
    LandmarkId next_id;
    LandmarkId end_id;
  };

  // `open_maps` are those of the setup, in its order.
  Workbench(StreamSetup stream_setup, std::span<const std::shared_ptr<OpenMap>> open_maps,
            const Limits& limits, WorkerPool& worker_pool);

  // The likeliest.
  Map& map() { return maps[map_belief.leader()]; }
  // False if the stream has no such map.
  bool TellMap(std::string_view name);

  const StreamSetup setup;
  const int shard_capacity;
  WorkerPool& pool;

  std::vector<Map> maps;  // Only their ids change.
  MapBelief map_belief;
  std::vector<FrameDecoder> decoders;  // By camera.
  StreamMemory memory;                 // In the likeliest map.
  StreamRefresher refresher;
};

// Takes one frame through the pipeline and commits what it learned. Call it on a worker, which it
// leaves whenever the store has to be waited for. `done` gets the result, on any thread, and must
// be quick; until then the run has `bench` to itself.
void RunFrame(QueuedFrame frame, Workbench& bench, std::function<void(FrameResult)> done);

}  // namespace wayfix
