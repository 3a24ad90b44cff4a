#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "tests/support/memory_records.h"

namespace wayfix::testing {

// Records in memory, on a disk that can hang or fail to read.
class FaultyRecords : public MemoryRecords {
 public:
  // The next `count` reads of that kind of record fail as an I/O error does.
  void FailReads(Kind kind, int count) {
    failing_kind_ = kind;
    failures_left_ = count;
  }
  int failures_left() const { return failures_left_; }

  // While set, writes wait.
  void SetHanging(bool hanging) {
    hanging_ = hanging;
    hanging_.notify_all();
  }

  absl::StatusOr<Record> Get(std::string_view key) const override {
    RETURN_IF_ERROR(Fault(key));
    return MemoryRecords::Get(key);
  }

  absl::Status Scan(std::string_view prefix, std::string_view from,
                    const Visitor& visit) const override {
    RETURN_IF_ERROR(Fault(prefix));
    return MemoryRecords::Scan(prefix, from, visit);
  }

  std::unique_ptr<const RecordReader> Snapshot() const override {
    return std::make_unique<FaultySnapshot>(*this, MemoryRecords::Snapshot());
  }

  absl::Status Apply(std::span<const Write> writes, bool sync) override {
    hanging_.wait(true);
    return MemoryRecords::Apply(writes, sync);
  }

 private:
  class FaultySnapshot : public RecordReader {
   public:
    FaultySnapshot(const FaultyRecords& disk, std::unique_ptr<const RecordReader> records)
        : disk_(disk), records_(std::move(records)) {}

    absl::StatusOr<Record> Get(std::string_view key) const override {
      RETURN_IF_ERROR(disk_.Fault(key));
      return records_->Get(key);
    }

    absl::Status Scan(std::string_view prefix, std::string_view from,
                      const Visitor& visit) const override {
      RETURN_IF_ERROR(disk_.Fault(prefix));
      return records_->Scan(prefix, from, visit);
    }

   private:
    const FaultyRecords& disk_;
    const std::unique_ptr<const RecordReader> records_;
  };

  absl::Status Fault(std::string_view key) const {
    if (ParsedKey(key).kind != failing_kind_) return absl::OkStatus();
    for (int left = failures_left_; left > 0;) {
      if (failures_left_.compare_exchange_weak(left, left - 1)) return Unavailable("I/O error");
    }
    return absl::OkStatus();
  }

  std::atomic<Kind> failing_kind_{};
  mutable std::atomic<int> failures_left_ = 0;
  std::atomic<bool> hanging_ = false;
};

}  // namespace wayfix::testing
