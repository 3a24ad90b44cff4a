#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "server/engine/jobs/trainer.h"
#include "server/engine/maps/open_maps.h"
#include "server/engine/streams/robot_board.h"

namespace wayfix {

// The work that nobody asks for: it shows other servers' changes to this one's frames, retrains
// damaged models, trains refreshed views in, and takes back the space of what has been deleted.
class Janitor {
 public:
  Janitor(OpenMaps& maps, Trainer& trainer, RobotBoard& board);
  ~Janitor();

 private:
  struct Chores {
    std::weak_ptr<const MapState> swept;  // The state whose unused blobs are gone.
    std::uint64_t swept_blob_writes = 0;
    SteadyClock::time_point next_full_round;
    SteadyClock::time_point next_repair;
    std::shared_ptr<TrainingJob> refreshing;  // The training that it last started.
    SteadyClock::time_point next_refreshing;
    SteadyClock::time_point next_health_sync;
    bool health_stored = false;  // At the last try. After a failure, news waits too.
  };

  void Follow(const std::stop_token& stop);
  void Tidy(const std::stop_token& stop);
  void LookAfter(const std::shared_ptr<OpenMap>& map, Chores& chores);
  void TrainRefreshed(const std::shared_ptr<OpenMap>& map, Chores& chores);

  OpenMaps& maps_;
  Trainer& trainer_;
  RobotBoard& board_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool structure_changed_ = true;
  // Two threads, so that a long sweep never delays a new model.
  std::jthread follower_;
  std::jthread tidier_;
};

}  // namespace wayfix
