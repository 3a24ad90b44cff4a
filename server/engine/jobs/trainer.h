#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "server/engine/jobs/model_building.h"
#include "server/engine/jobs/realignment.h"
#include "server/engine/observer.h"

namespace wayfix {

// Runs the jobs that change which model serves, one at a time for each map. Each is Aborted while
// another runs, here or on a server that shares the log, except that a person's waits for the
// server's own. Thread-safe.
class Trainer {
 public:
  using Started = absl::StatusOr<std::shared_ptr<TrainingJob>>;

  // The arguments must outlive it. Destroying it waits for the jobs, which end when their maps
  // close.
  Trainer(const Limits& limits, int threads, Observer& observer);
  ~Trainer();

  Started Train(const std::shared_ptr<OpenMap>& map, const TrainingSettings& settings,
                bool from_scratch);
  // These two are the server's own. One trains a damaged model anew, and the other takes in the
  // views that streams have offered.
  Started Repair(const std::shared_ptr<OpenMap>& map);
  Started TrainRefreshed(const std::shared_ptr<OpenMap>& map);
  // Runs `edit` and then, if it changed a map that has a model, trains as that was trained.
  Started EditAndRetrain(const std::shared_ptr<OpenMap>& map, std::function<absl::Status()> edit);
  Started Realign(const std::shared_ptr<OpenMap>& map, Realignment realignment);
  absl::Status RollBack(OpenMap& map);
  // Returns once the map's job, if it has one, has ended.
  absl::Status Cancel(const OpenMap& map) const;

  // The running job, or else this server's last. Null if there has been none.
  std::shared_ptr<TrainingJob> Find(MapId map) const;
  bool IsTraining(MapId map) const;

  // Lets go of the finished jobs of maps that have closed.
  void Tidy();

 private:
  using Build = std::function<absl::StatusOr<TrainingOutcome>(const BuildContext&)>;
  struct Entry {
    std::stop_token map_closed;
    std::shared_ptr<TrainingJob> job;
    bool by_server = false;
  };

  absl::StatusOr<Lease> ClaimForPerson(const OpenMap& map) const;
  Started Start(const std::shared_ptr<OpenMap>& map, Build build, bool by_server = false);
  absl::StatusOr<TrainingOutcome> Run(OpenMap& map, const Build& build, const JobControl& control);

  const Limits& limits_;
  const int threads_;
  Observer& observer_;

  mutable std::mutex mutex_;
  std::map<MapId, Entry> jobs_;
};

}  // namespace wayfix
