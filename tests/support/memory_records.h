#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "common/status.h"
#include "server/store/keys.h"
#include "server/store/local_change_log.h"
#include "server/store/store.h"

namespace wayfix::testing {

// The plain reference for RocksDB's records, and their stand-in under sanitizers and fuzzers.
class MemoryRecords : public Records {
 public:
  absl::StatusOr<Record> Get(std::string_view key) const override {
    const std::shared_ptr<const Table> table = Current();
    const auto found = table->find(key);
    return found == table->end() ? Record{} : *found->second;
  }

  absl::Status Scan(std::string_view prefix, std::string_view from,
                    const Visitor& visit) const override {
    const std::shared_ptr<const Table> table = Current();
    for (auto entry = table->lower_bound(std::max(prefix, from));
         entry != table->end() && entry->first.starts_with(prefix); ++entry) {
      ASSIGN_OR_RETURN(const bool more,
                       visit(entry->first, entry->second->version, entry->second->value));
      if (!more) break;
    }
    return absl::OkStatus();
  }

  std::unique_ptr<const RecordReader> Snapshot() const override {
    auto snapshot = std::make_unique<MemoryRecords>();
    snapshot->table_ = Current();
    return snapshot;
  }

  absl::Status Apply(std::span<const Write> writes, bool /*sync*/) override {
    if (full) return ResourceExhausted("the disk is full");
    Table table = *Current();
    for (const Write& write : writes) {
      if (write.action == Write::Action::kPut) {
        table[write.key] = std::make_shared<const Record>(Record{write.version, write.value});
      } else if (write.action == Write::Action::kDelete) {
        table.erase(write.key);
      } else {
        std::erase_if(table, [&](const auto& entry) {
          return ParsedKey(entry.first).map == ParsedKey(write.key).map;
        });
      }
    }
    const std::lock_guard lock(mutex_);
    table_ = std::make_shared<const Table>(std::move(table));
    return absl::OkStatus();
  }

  DiskUsage usage() const override { return {}; }

  std::atomic<bool> full = false;

 private:
  using Table = std::map<std::string, std::shared_ptr<const Record>, std::less<>>;

  std::shared_ptr<const Table> Current() const {
    const std::lock_guard lock(mutex_);
    return table_;
  }

  mutable std::mutex mutex_;
  std::shared_ptr<const Table> table_ = std::make_shared<const Table>();
};

// A single server's store, on any records.
struct OwnedStore {
  explicit OwnedStore(std::unique_ptr<Records> records = std::make_unique<MemoryRecords>())
      : copy(std::move(records), 64 << 20) {}

  Store store() { return {copy, *log}; }

  LocalCopy copy;
  std::unique_ptr<ChangeLog> log = MakeLocalChangeLog(copy);
};

}  // namespace wayfix::testing
