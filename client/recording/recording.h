#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "client/recording/notes.h"
#include "client/recording/rig.h"
#include "common/frame.h"
#include "common/image.h"
#include "common/pose_convention.h"

namespace wayfix::client {

struct RecordedFrame {
  std::string name;             // Unique in its recording: "0042.jpg", "lobby/0042.jpg".
  std::filesystem::path image;  // Empty in a video.
  std::filesystem::path range;  // Empty if the frame has none.
  int video_index = 0;
  std::optional<Timestamp> capture_time;
  std::optional<Rigid3> map_from_camera;
  std::optional<Rigid3> odom_from_camera;  // From any origin, z up, and free to drift.
  std::string place;                       // Empty if the frame is unlabelled.
};

inline bool IsPosed(const RecordedFrame& frame) { return frame.map_from_camera.has_value(); }
inline bool HasOdometry(const RecordedFrame& frame) { return frame.odom_from_camera.has_value(); }
inline bool HasEitherPose(const RecordedFrame& frame) {
  return IsPosed(frame) || HasOdometry(frame);
}
inline bool HasRange(const RecordedFrame& frame) { return !frame.range.empty(); }

// One of a frame's two poses: `map_from_camera` or `odom_from_camera`.
using PoseField = std::optional<Rigid3> RecordedFrame::*;

// Frames on disk, with whatever lies beside them. Holds no pixels: FrameLoader reads those.
struct Recording {
  std::string name;
  std::filesystem::path path;
  std::string layout;                 // For people: "TUM RGB-D".
  std::vector<RecordedFrame> frames;  // In order, and at least one.

  std::optional<RangeKind> range_kind;
  // Metres or pixels for each count. Empty leaves it to the type of each range image.
  std::optional<double> range_unit;
  std::optional<Rig> rig;
  bool rectified = false;             // The files are, whatever the rig's raw cameras are like.
  std::filesystem::path label_table;  // Its own, if it has one. AssignLabels reads it.
  // How every frame is turned, by EXIF's numbers. Empty leaves it to each file's own tag.
  std::optional<int> orientation;
  std::vector<std::filesystem::path> side_files;  // The tables and calibrations that were read.
  Notes notes;

  bool IsVideo() const { return frames.front().image.empty(); }
  std::string Source(const RecordedFrame& frame) const { return name + '/' + frame.name; }
  // Whether the client rectifies each pair before sending it.
  bool NeedsRectifying() const;
  // Of the images as sent.
  std::optional<Calibration> SentCalibration() const;
};

struct RecordingOptions {
  // One file, or a pair's left and right. Replaces the recording's own.
  std::vector<std::filesystem::path> calibration;
  bool rectified = false;
  std::optional<double> range_unit;

  PoseConvention pose_convention;
  double pose_unit_m = 1;
  double time_offset_s = 0;  // A frame's pose is the one stamped this much later.

  bool CorrectsPoses() const {
    return pose_convention != PoseConvention{} || pose_unit_m != 1 || time_offset_s != 0;
  }
};

// Works out the layout (see docs/recordings.md) and reads everything but the pixels and the label
// table. Poses are those of the camera as sent, so they follow any turning and rectification.
absl::StatusOr<Recording> OpenRecording(const std::filesystem::path& path,
                                        const RecordingOptions& options = {});

// Also puts parent folders before the names of recordings that would otherwise share one.
absl::StatusOr<std::vector<Recording>> OpenRecordings(
    const std::vector<std::filesystem::path>& paths, const RecordingOptions& options = {});

// Makes the poses and odometry those of the same camera with other axes.
void ChangeCameraAxes(const Rigid3& old_from_new, Recording& recording);

// Keeps the first frame and every `step`-th after it. Label first: a table may name any frame.
void KeepEvery(int step, Recording& recording);

}  // namespace wayfix::client
