#include "server/engine/jobs/training_job.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <exception>
#include <utility>

namespace wayfix {
namespace {

// On Linux this is the thread's own, and passes to the threads that it starts. It leaves training
// about a tenth of a busy core, so that an overloaded server still finishes.
void GiveWayToFrames() {
  constexpr int kNiceness = 10;
  setpriority(PRIO_PROCESS, gettid(), kNiceness);
  pthread_setname_np(pthread_self(), "training");
}

}  // namespace

TrainingJob::TrainingJob(Work work)
    : thread_([this, work = std::move(work)](const std::stop_token& stop) mutable {
        Run(std::exchange(work, nullptr), stop);
      }) {}

void TrainingJob::Run(Work work, const std::stop_token& stop) {
  GiveWayToFrames();
  const auto note = [this](std::string_view stage, int done, int total) {
    const std::lock_guard lock(mutex_);
    progress_ = {std::string(stage), done, total};
  };
  absl::StatusOr<TrainingOutcome> outcome;
  try {
    outcome = std::exchange(work, nullptr)({stop, note});
  } catch (const std::exception& error) {
    outcome = Internal("training failed ({})", error.what());
  }
  const std::lock_guard lock(mutex_);
  progress_.outcome = std::move(outcome);
  ended_.notify_all();
}

TrainingProgress TrainingJob::Await(std::chrono::milliseconds patience) const {
  std::unique_lock lock(mutex_);
  ended_.wait_for(lock, patience, [this] { return progress_.outcome.has_value(); });
  return progress_;
}

absl::StatusOr<TrainingOutcome> TrainingJob::AwaitOutcome() const {
  std::unique_lock lock(mutex_);
  ended_.wait(lock, [this] { return progress_.outcome.has_value(); });
  return *progress_.outcome;
}

bool TrainingJob::running() const {
  const std::lock_guard lock(mutex_);
  return !progress_.outcome;
}

}  // namespace wayfix
