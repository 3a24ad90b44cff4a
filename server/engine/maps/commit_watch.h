#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <thread>

#include "server/engine/clock.h"
#include "server/store/change_log.h"

namespace wayfix {

// Bounds the time that frames wait for a change log, whatever holds it up. Thread-safe.
class CommitWatch {
 public:
  // For all of a frame's commits together. It leaves half a second of the promised two for
  // answering the frame without learning.
  static constexpr std::chrono::milliseconds kFramePatience{1500};

  // `log` must outlive the watch, but may finish a commit after the watch is gone.
  explicit CommitWatch(ChangeLog& log);

  // As ChangeLog::Commit, except that `done` gets Unavailable once `patience` has run out. The
  // commit is then overdue until the log ends it, and it may still be stored.
  void Commit(ChangeSet change, std::string map_name, Seconds patience, ChangeLog::Done done);

  // Unavailable while a commit to `map` is overdue, since another would only wait behind it.
  absl::Status CheckNoneOverdue(MapId map) const;

  // False while the log is away or a commit to any map is overdue.
  bool healthy() const;

 private:
  class Ledger;

  ChangeLog& log_;
  const std::shared_ptr<Ledger> ledger_;
  std::jthread timer_;
};

}  // namespace wayfix
