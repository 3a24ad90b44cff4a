// Which column of a table of poses, odometry or times holds what.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

namespace wayfix::client {

struct PoseColumns {
  std::optional<std::size_t> time;
  std::optional<std::size_t> nanoseconds;          // To add to whole seconds, as ROS keeps a time.
  std::optional<std::size_t> frame;                // Names frames, in a table without times.
  std::optional<std::array<std::size_t, 7>> pose;  // x, y, z, qx, qy, qz and qw.
  std::optional<std::int64_t> time_unit_ns;        // Empty unless the header states it.
  double position_unit_m = 1;
  std::vector<std::string> unused;  // Titles.

  bool IsWFirst() const { return pose && (*pose)[6] < (*pose)[3]; }
};

// Whether `title` is one that ReadPoseHeader knows, such as "timestamp [ns]", "tx" or "q_RS_w".
bool IsPoseTitle(const std::string& title);

// Whether qw comes before qx among `titles`, whatever else they hold.
bool MentionsWFirst(const std::vector<std::string>& titles);

// Fails on a pose that is named in part, or twice.
absl::StatusOr<PoseColumns> ReadPoseHeader(const std::vector<std::string>& titles);

}  // namespace wayfix::client
