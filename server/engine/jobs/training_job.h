#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "server/engine/clock.h"
#include "server/store/layout_records.h"
#include "server/training/train.h"

namespace wayfix {

struct TrainingOutcome {
  TrainingReport report;
  std::shared_ptr<const Topology> topology;  // Names the report's places.
  std::map<PassId, StoredPass> passes;       // Names its passes, and says how they were solved.
  bool solved_frame = false;
  std::uint64_t model_version = 0;
  std::size_t places = 0;
  std::size_t views = 0;
  Seconds duration{};
};

struct TrainingProgress {
  std::string stage = "starting";
  int done = 0;
  int total = 0;
  std::optional<absl::StatusOr<TrainingOutcome>> outcome;  // Set at the end.
};

// What a job's work is given.
struct JobControl {
  std::stop_token stop;
  std::function<void(std::string_view stage, int done, int total)> progress;
};

// Work on a thread of its own, which gives way to frames, and any number may watch. Thread-safe.
class TrainingJob {
 public:
  using Work = std::function<absl::StatusOr<TrainingOutcome>(const JobControl&)>;

  // Lets go of `work`, and so of whatever it holds, before it reports the outcome.
  explicit TrainingJob(Work work);

  // Returns at the end, or else after `patience`.
  TrainingProgress Await(std::chrono::milliseconds patience) const;
  absl::StatusOr<TrainingOutcome> AwaitOutcome() const;

  bool running() const;
  void Cancel() { thread_.request_stop(); }

 private:
  void Run(Work work, const std::stop_token& stop);

  mutable std::mutex mutex_;
  mutable std::condition_variable ended_;
  TrainingProgress progress_;
  std::jthread thread_;
};

}  // namespace wayfix
