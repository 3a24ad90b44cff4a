#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

namespace wayfix::client {

// A date and time, or how long ago. One without an offset is local, as tables print it.
absl::StatusOr<absl::Time> ParsePastTime(std::string_view flag, const std::string& text);

}  // namespace wayfix::client
