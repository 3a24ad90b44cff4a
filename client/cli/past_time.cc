#include "client/cli/past_time.h"

#include <absl/time/clock.h>

#include "common/status.h"

namespace wayfix::client {

absl::StatusOr<absl::Time> ParsePastTime(std::string_view flag, const std::string& text) {
  if (absl::Duration ago; absl::ParseDuration(text, &ago) && ago > absl::ZeroDuration() &&
                          ago != absl::InfiniteDuration()) {
    return absl::Now() - ago;
  }
  for (const char* format : {absl::RFC3339_full, "%Y-%m-%d%ET%H:%M:%E*S", "%Y-%m-%d%ET%H:%M",
                             "%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    absl::Time time;
    // Without the check on the year, "01-02-03" would reach back two thousand years.
    if (text.find('-') == 4 &&
        absl::ParseTime(format, text, absl::LocalTimeZone(), &time, nullptr)) {
      return time;
    }
  }
  return InvalidArgument(
      R"({} is "{}"; must be like "2025-03-14 09:30", "2025-03-14T08:30:00Z" or "90m")", flag,
      text);
}

}  // namespace wayfix::client
