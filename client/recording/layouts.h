// A reader for each way that frames lie on disk. OpenRecording chooses one, and adds the rest.
#pragma once

#include <filesystem>

#include "client/recording/recording.h"

namespace wayfix::client {

// Images, sub-folders of images for each place, or rgb/ with its companions.
absl::StatusOr<Recording> ReadFolder(const std::filesystem::path& folder);
// A video or one photograph.
absl::StatusOr<Recording> ReadSingleFile(const std::filesystem::path& path);

absl::StatusOr<Recording> ReadTum(const std::filesystem::path& folder);
absl::StatusOr<Recording> ReadEuroc(const std::filesystem::path& mav0);
absl::StatusOr<Recording> ReadKitti(const std::filesystem::path& folder);
absl::StatusOr<Recording> ReadCold(const std::filesystem::path& folder);

// The steps that layouts share.

// A frame for each image in `folder`, named `prefix` and the file's name.
std::vector<RecordedFrame> ListFrames(const std::filesystem::path& folder,
                                      const std::string& prefix = "");
// Pairs by name, or by order if no name is shared.
absl::Status AttachRange(const std::filesystem::path& folder, RangeKind kind, Recording& recording);
// `path` has a line for each frame, as ParsePoses reads them.
absl::Status AttachPoses(const std::filesystem::path& path, Recording& recording,
                         PoseField field = &RecordedFrame::map_from_camera);
// Reads odometry.txt, if `folder` has one: a line for each frame, or else lines at a rate of their
// own.
absl::Status AttachOdometry(const std::filesystem::path& folder, Recording& recording);
// Reads camera.yaml and right.yaml, if `folder` has them.
absl::Status AttachCalibration(const std::filesystem::path& folder, Recording& recording);
// That of the first frame which can be read.
absl::StatusOr<cv::Size> FindImageSize(const Recording& recording);

}  // namespace wayfix::client
