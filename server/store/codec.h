// Helpers for the files that turn values into stored records and back.
#pragma once

#include <string_view>

#include "common/geometry.h"
#include "common/status.h"
#include "server/store/keys.h"
#include "server/store/records.h"
#include "wayfix/storage/records.pb.h"

namespace wayfix {

inline absl::Status Damaged(std::string_view key, std::string_view why = "it does not parse") {
  return DataLoss("{} is damaged: {}", DescribeKey(key), why);
}

template <typename Message>
absl::StatusOr<Message> Parse(std::string_view key, std::string_view value) {
  Message message;
  if (!message.ParseFromArray(value.data(), static_cast<int>(value.size()))) return Damaged(key);
  return message;
}

std::string SerializeNumber(std::uint64_t value);
// A missing record reads as 0.
absl::StatusOr<std::uint64_t> ParseNumber(std::string_view key, std::string_view value);

storage::Pose ToStored(const Rigid3& pose);
absl::StatusOr<Rigid3> FromStored(std::string_view key, const storage::Pose& pose);

// Calls `visit(key, message)`, which returns whether to go on, for each record under `prefix`.
template <typename Message, typename Visit>
absl::Status ScanMessages(const RecordReader& records, std::string_view prefix, Visit visit,
                          std::string_view from = {}) {
  return records.Scan(
      prefix, from,
      [&](std::string_view key, Version, std::string_view value) -> absl::StatusOr<bool> {
        ASSIGN_OR_RETURN(const Message message, Parse<Message>(key, value));
        return visit(key, message);
      });
}

}  // namespace wayfix
