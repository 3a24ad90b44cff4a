#pragma once

#include <map>
#include <mutex>
#include <string>

#include "server/map/parts.h"

namespace wayfix::testing {

class MemoryPartStore : public PartStore {
 public:
  absl::StatusOr<std::string> Read(PartId id) const override {
    const std::lock_guard lock(mutex_);
    const auto found = parts_.find(id);
    if (found == parts_.end()) return DataLoss("part {} is missing", id.Hex());
    return found->second;
  }

  absl::StatusOr<PartId> Write(std::string_view bytes) override {
    const PartId id = Digest::Of(bytes);
    const std::lock_guard lock(mutex_);
    parts_.try_emplace(id, bytes);
    return id;
  }

 private:
  mutable std::mutex mutex_;
  std::map<PartId, std::string> parts_;
};

}  // namespace wayfix::testing
