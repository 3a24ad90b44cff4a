#include "client/recording/layouts.h"

#include <cmath>

#include <absl/strings/match.h>

#include "client/recording/calibration_file.h"
#include "client/recording/folder.h"
#include "client/recording/image_file.h"
#include "client/recording/media.h"
#include "client/recording/orientation.h"
#include "client/recording/pairing.h"
#include "client/recording/text_file.h"

namespace wayfix::client {
namespace {

namespace fs = std::filesystem;

// Decodes every frame, since a container's count is only an estimate.
absl::StatusOr<Recording> ReadVideo(const fs::path& path) {
  ASSIGN_OR_RETURN(const Media* media, LoadMedia());
  const std::unique_ptr<Video> video = media->open_video(path);
  Recording recording{.path = path, .layout = "a video", .orientation = video->Orientation()};
  for (int index = 0; video->Advance(); ++index) {
    RecordedFrame frame{.name = fmt::format("{:06}", index), .video_index = index};
    if (const std::optional<double> seconds = video->Seconds();
        seconds && std::abs(*seconds) < 9e9) {
      frame.capture_time = std::chrono::microseconds(std::llround(*seconds * 1e6));
    }
    recording.frames.push_back(std::move(frame));
  }
  const std::string fault = video->Fault();
  if (recording.frames.empty()) {
    return InvalidArgument("{} is not a folder, an image, or a video that can be read: {}",
                           path.string(), fault.empty() ? "it has no frames" : fault);
  }
  if (!fault.empty()) {
    return InvalidArgument(
        "{}: {}; to use what is left, copy it with: ffmpeg -i FILE -c copy NEW_FILE", path.string(),
        fault);
  }
  if (const int lost = video->LostPackets(); lost > 0) {
    recording.notes.push_back(fmt::format("{} of its packets are damaged and give no frame", lost));
  }
  return recording;
}

}  // namespace

absl::StatusOr<Recording> ReadSingleFile(const fs::path& path, const RecordingOptions& options) {
  Recording recording{.layout = "a photograph", .frames = ToFrames({path})};
  if (!IsImageFile(path)) {
    ASSIGN_OR_RETURN(recording, ReadVideo(path));
  }
  RETURN_IF_ERROR(AttachCalibration({}, options, recording));
  return recording;
}

std::vector<RecordedFrame> ToFrames(const std::vector<fs::path>& images,
                                    const std::string& prefix) {
  std::vector<RecordedFrame> frames;
  frames.reserve(images.size());
  for (const fs::path& image : images) {
    frames.push_back({.name = prefix + NameAsText(image.filename()), .image = image});
  }
  return frames;
}

absl::Status AttachTimes(const fs::path& path, Recording& recording) {
  if (path.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const PoseTable table, ParseFile(path, ParsePoseTable));
  return PairTimes(table, path, recording);
}

absl::Status AttachPoses(const fs::path& path, PoseField field, const RecordingOptions& options,
                         Recording& recording) {
  if (path.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(PoseTable table, ParseFile(path, ParsePoseTable));
  return PairPoses(std::move(table), path, field, options, recording);
}

absl::Status AttachOdometry(const fs::path& folder, const RecordingOptions& options,
                            Recording& recording) {
  return AttachPoses(FindEntry(folder, "odometry.txt"), &RecordedFrame::odom_from_camera, options,
                     recording);
}

std::vector<fs::path> FindCalibration(const fs::path& folder) {
  for (const char* name :
       {"camera.yaml", "left.yaml", "camchain.yaml", "camera.yml", "camera.xml"}) {
    std::vector<fs::path> files = {FindEntry(folder, name), FindEntry(folder, "right.yaml")};
    if (files.front().empty()) continue;
    std::erase(files, fs::path());
    return files;
  }
  return {};
}

absl::Status AttachCalibration(const std::vector<fs::path>& own, const RecordingOptions& options,
                               Recording& recording) {
  const std::vector<fs::path>& files = options.calibration.empty() ? own : options.calibration;
  if (files.empty() || recording.frames.empty()) return absl::OkStatus();
  recording.side_files.insert(recording.side_files.end(), own.begin(), own.end());
  recording.side_files.insert(recording.side_files.end(), files.begin(), files.end());
  const std::optional<cv::Size> size = FindStoredSize(recording);
  if (absl::EqualsIgnoreCase(files.front().extension().string(), ".txt")) {
    ASSIGN_OR_RETURN(const KittiCalibration kitti, ReadKittiCalibration(files.front(), 0, size));
    recording.rig = kitti.rig;
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(recording.rig, ReadCalibration(files, size, recording.notes));
  return absl::OkStatus();
}

}  // namespace wayfix::client
