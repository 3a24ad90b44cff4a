#include "server/engine/engine.h"

namespace wayfix {

Engine::Engine(Store store, const EngineOptions& options, Observer& observer)
    : limits_(options.limits),
      workers_(options.workers),
      maps_(store, options.part_cache_bytes),
      streams_(maps_, limits_, workers_, observer),
      trainer_(limits_, options.workers, observer) {}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Start(Store store, const EngineOptions& options,
                                                      Observer& observer) {
  cv::setNumThreads(0);  // Frames run side by side, each on one core.
  std::unique_ptr<Engine> engine(new Engine(store, options, observer));
  RETURN_IF_ERROR(engine->maps_.FollowCatalog());
  engine->janitor_ =
      std::make_unique<Janitor>(engine->maps_, engine->trainer_, engine->streams_.board());
  return engine;
}

Engine::~Engine() { Stop(); }

}  // namespace wayfix
