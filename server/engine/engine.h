#pragma once

#include <cstddef>
#include <memory>

#include "server/engine/janitor.h"
#include "server/engine/streams/streams.h"

namespace wayfix {

struct EngineOptions {
  int workers = 1;  // Training uses as many threads again.
  std::size_t part_cache_bytes = std::size_t{256} << 20;
  Limits limits;
};

// Everything between the API and the store. Thread-safe.
class Engine {
 public:
  // Opens every map. The store and the observer must outlive the engine.
  static absl::StatusOr<std::unique_ptr<Engine>> Start(Store store, const EngineOptions& options,
                                                       Observer& observer);
  // Stops, and waits for the frames and jobs under way.
  ~Engine();

  // Ends every stream and training with Unavailable, and refuses new ones. Returns at once.
  void Stop() { maps_.Stop(); }

  const Limits& limits() const { return limits_; }
  WorkerPool& workers() { return workers_; }
  OpenMaps& maps() { return maps_; }
  Streams& streams() { return streams_; }
  Trainer& trainer() { return trainer_; }

 private:
  Engine(Store store, const EngineOptions& options, Observer& observer);

  const Limits limits_;
  WorkerPool workers_;
  OpenMaps maps_;
  Streams streams_;
  Trainer trainer_;
  std::unique_ptr<Janitor> janitor_;
};

}  // namespace wayfix
