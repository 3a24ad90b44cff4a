#include "server/engine/limits.h"

#include "common/status.h"

namespace wayfix {

absl::Status Limits::CheckName(std::string_view what, std::string_view name) const {
  if (name.empty()) return InvalidArgument("{} is empty", what);
  if (name.size() <= name_bytes) return absl::OkStatus();
  return InvalidArgument("{} has {} bytes; the limit is {} (max_name_bytes)", what, name.size(),
                         name_bytes);
}

absl::Status CheckCount(std::string_view things, std::size_t count, std::size_t limit) {
  if (count <= limit) return absl::OkStatus();
  return ResourceExhausted("that makes {} {}; the limit is {} (max_{})", count, things, limit,
                           things);
}

}  // namespace wayfix
