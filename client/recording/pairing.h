// Giving frames their range, poses and odometry: by name or time where there are any, and by order
// only where there are none.
#pragma once

#include <filesystem>
#include <vector>

#include "client/recording/pose_table.h"
#include "client/recording/recording.h"

namespace wayfix::client {

// Gives the frames the times in their files' names, if every name is one.
void TakeTimesFromNames(Recording& recording);

// `ranges` are in order of time. Each frame that lacks range gets the nearest, if that is near
// enough to show the same moment.
void PairRangeByTime(const std::vector<RecordedFrame>& ranges, RangeKind kind,
                     Recording& recording);

// `files` are in natural order.
absl::Status PairRange(const std::vector<std::filesystem::path>& files, RangeKind kind,
                       Recording& recording);

// Sets `field` of the frames from `table`, which was read from `path`, as `options` say to read it.
// Frames without times take the table's.
absl::Status PairPoses(PoseTable table, const std::filesystem::path& path, PoseField field,
                       const RecordingOptions& options, Recording& recording);

// For a data set's ground truth, which a tracker sampled at a rate of its own: never by order.
absl::Status PairSampledPoses(PoseTable table, const std::filesystem::path& path,
                              const RecordingOptions& options, Recording& recording);

// `table` has a time for each frame.
absl::Status PairTimes(const PoseTable& table, const std::filesystem::path& path,
                       Recording& recording);

}  // namespace wayfix::client
