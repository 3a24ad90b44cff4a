// A reader for each way that frames lie on disk. OpenRecording chooses one, and adds the rest.
#pragma once

#include <filesystem>
#include <vector>

#include "client/recording/recording.h"

namespace wayfix::client {

// Images, sub-folders of images for each place, or a folder of pictures with its companions.
absl::StatusOr<Recording> ReadFolder(const std::filesystem::path& folder,
                                     const RecordingOptions& options);
// A video or one photograph.
absl::StatusOr<Recording> ReadSingleFile(const std::filesystem::path& path,
                                         const RecordingOptions& options);

absl::StatusOr<Recording> ReadTum(const std::filesystem::path& folder,
                                  const RecordingOptions& options);
// Also TUM-VI. `folder` is mav0/, or holds it.
absl::StatusOr<Recording> ReadEuroc(const std::filesystem::path& folder,
                                    const RecordingOptions& options);
absl::StatusOr<Recording> ReadKitti(const std::filesystem::path& folder,
                                    const RecordingOptions& options);
absl::StatusOr<Recording> ReadCold(const std::filesystem::path& folder,
                                   const RecordingOptions& options);

// The steps that layouts share. One that is given an empty path does nothing.

// A frame for each of `images`, named `prefix` and the file's name.
std::vector<RecordedFrame> ToFrames(const std::vector<std::filesystem::path>& images,
                                    const std::string& prefix = "");
absl::Status AttachTimes(const std::filesystem::path& path, Recording& recording);
absl::Status AttachPoses(const std::filesystem::path& path, PoseField field,
                         const RecordingOptions& options, Recording& recording);
// Reads odometry.txt, if `folder` has one.
absl::Status AttachOdometry(const std::filesystem::path& folder, const RecordingOptions& options,
                            Recording& recording);

// camera.yaml and right.yaml, or what stands for them, as far as `folder` has them.
std::vector<std::filesystem::path> FindCalibration(const std::filesystem::path& folder);
// Reads the options' calibration, or else the files in `own`, if there are any.
absl::Status AttachCalibration(const std::vector<std::filesystem::path>& own,
                               const RecordingOptions& options, Recording& recording);

}  // namespace wayfix::client
