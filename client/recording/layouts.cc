#include "client/recording/layouts.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "client/recording/calibration_file.h"
#include "client/recording/folder.h"
#include "client/recording/image_file.h"
#include "client/recording/media.h"
#include "client/recording/text_file.h"
#include "client/recording/trajectory.h"

namespace wayfix::client {
namespace {

namespace fs = std::filesystem;

// By preference, where a recording has several.
constexpr std::array<std::pair<const char*, RangeKind>, 3> kRangeFolders = {
    {{"depth", RangeKind::kDepth},
     {"disparity", RangeKind::kDisparity},
     {"right", RangeKind::kRightImage}}};

void AddPlaceFrames(const fs::path& folder, const std::string& prefix, const std::string& place,
                    std::vector<RecordedFrame>& frames) {
  for (RecordedFrame& frame : ListFrames(folder, prefix)) {
    frame.place = place;
    frames.push_back(std::move(frame));
  }
  for (const fs::path& entry : ListEntries(folder)) {
    if (!fs::is_directory(fs::symlink_status(entry))) continue;
    AddPlaceFrames(entry, prefix + NameAsText(entry.filename()) + '/', place, frames);
  }
}

// Files whose names never repeat are one drive that was sorted into folders. Left in the folders'
// order, they would teach the map a route that nobody drove.
void RestoreDrivingOrder(std::vector<RecordedFrame>& frames) {
  std::map<std::string, RecordedFrame> by_name;
  for (const RecordedFrame& frame : frames) {
    if (!by_name.emplace(NaturalKey(frame.image.stem().string()), frame).second) return;
  }
  frames.clear();
  for (auto& [name, frame] : by_name) frames.push_back(std::move(frame));
}

absl::Status AddPlaceFolders(const fs::path& folder, Recording& recording) {
  for (const fs::path& entry : ListEntries(folder)) {
    if (!fs::is_directory(entry)) continue;
    // Taken for a place, its depth images and other places would become views of one place.
    if (!FindEntry(entry, "rgb").empty() || !FindEntry(entry, "labels.csv").empty()) {
      return InvalidArgument("{} holds recordings and is not one; name them, as in {}",
                             folder.string(), entry.string());
    }
    if (entry.filename() == "depth" || entry.filename() == "disparity") {
      return InvalidArgument("{} has {}/ but no rgb/, which is where its frames belong",
                             folder.string(), entry.filename().string());
    }
    const std::string place = NameAsText(entry.filename());
    AddPlaceFrames(entry, place + '/', place, recording.frames);
  }
  if (!recording.frames.empty() && !recording.frames.back().place.empty()) {
    recording.layout = "a folder for each place";
    RestoreDrivingOrder(recording.frames);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Recording> ReadFolder(const fs::path& folder) {
  Recording recording{.layout = "a folder of images"};
  if (const fs::path rgb = FindEntry(folder, "rgb"); rgb.empty()) {
    recording.frames = ListFrames(folder);
    RETURN_IF_ERROR(AddPlaceFolders(folder, recording));
  } else {
    recording.layout = "rgb/ and its companions";
    recording.frames = ListFrames(rgb);
    for (const auto& [name, kind] : kRangeFolders) {
      const fs::path range = FindEntry(folder, name);
      if (!range.empty() && !recording.range_kind) {
        RETURN_IF_ERROR(AttachRange(range, kind, recording));
      }
    }
  }
  for (const char* name : {"times.txt", "poses.txt"}) {
    const fs::path path = FindEntry(folder, name);
    if (!path.empty()) RETURN_IF_ERROR(AttachPoses(path, recording));
  }
  RETURN_IF_ERROR(AttachCalibration(folder, recording));
  return recording;
}

absl::StatusOr<Recording> ReadSingleFile(const fs::path& path) {
  if (IsImageFile(path)) {
    return Recording{.layout = "a photograph",
                     .frames = {{.name = NameAsText(path.filename()), .image = path}}};
  }
  ASSIGN_OR_RETURN(const Media* media, LoadMedia());
  const std::unique_ptr<Video> video = media->open_video(path);
  Recording recording{.layout = "a video"};
  // A container's count of frames is only an estimate, and gives no times.
  for (int index = 0; video && video->Advance(); ++index) {
    recording.frames.push_back(
        {.name = fmt::format("{:06}", index),
         .video_index = index,
         .capture_time = std::chrono::microseconds(std::llround(video->Seconds() * 1e6))});
  }
  if (recording.frames.empty()) {
    return InvalidArgument("{} is not a folder, an image, or a video that can be read",
                           path.string());
  }
  // OpenCV gives a time of zero to the frames that it drains from the decoder at the end.
  for (auto frame = recording.frames.begin() + 1; frame != recording.frames.end(); ++frame) {
    if (frame->capture_time == Timestamp(0)) frame->capture_time.reset();
  }
  return recording;
}

std::vector<RecordedFrame> ListFrames(const fs::path& folder, const std::string& prefix) {
  std::vector<RecordedFrame> frames;
  for (const fs::path& image : ListImages(folder)) {
    frames.push_back({.name = prefix + NameAsText(image.filename()), .image = image});
  }
  return frames;
}

absl::Status AttachRange(const fs::path& folder, RangeKind kind, Recording& recording) {
  const std::vector<fs::path> images = ListImages(folder);
  if (images.empty()) return absl::OkStatus();
  recording.range_kind = kind;
  std::map<fs::path, fs::path> by_stem;
  for (const fs::path& image : images) by_stem.emplace(image.stem(), image);
  std::vector<RecordedFrame>& frames = recording.frames;
  bool paired = false;
  for (RecordedFrame& frame : frames) {
    const auto found = by_stem.find(frame.image.stem());
    if (found == by_stem.end()) continue;
    frame.range = found->second;
    paired = true;
  }
  if (paired) return absl::OkStatus();
  if (images.size() != frames.size()) {
    return InvalidArgument("{} has {} images for {} frames, and none has a frame's name",
                           folder.string(), images.size(), frames.size());
  }
  for (std::size_t i = 0; i < frames.size(); ++i) frames[i].range = images[i];
  return absl::OkStatus();
}

absl::Status AttachPoses(const fs::path& path, Recording& recording, PoseField field) {
  ASSIGN_OR_RETURN(const std::vector<StampedPose> lines, ParseFile(path, ParsePoses));
  if (lines.size() != recording.frames.size()) {
    return InvalidArgument("{} has {} lines for {} frames; must have one for each", path.string(),
                           lines.size(), recording.frames.size());
  }
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].time) recording.frames[i].capture_time = lines[i].time;
    if (lines[i].pose) recording.frames[i].*field = lines[i].pose;
  }
  return absl::OkStatus();
}

absl::Status AttachOdometry(const fs::path& folder, Recording& recording) {
  const fs::path path = FindEntry(folder, "odometry.txt");
  if (path.empty()) return absl::OkStatus();
  if (!std::ranges::all_of(recording.frames, [](const RecordedFrame& frame) {
        return frame.capture_time.has_value();
      })) {
    return AttachPoses(path, recording, &RecordedFrame::odom_from_camera);
  }
  ASSIGN_OR_RETURN(std::vector<StampedPose> lines, ParseFile(path, ParsePoses));
  if (lines.size() == recording.frames.size()) {
    return AttachPoses(path, recording, &RecordedFrame::odom_from_camera);
  }
  const Trajectory trajectory(std::move(lines));
  for (RecordedFrame& frame : recording.frames)
    frame.odom_from_camera = trajectory.At(*frame.capture_time);
  return absl::OkStatus();
}

absl::Status AttachCalibration(const fs::path& folder, Recording& recording) {
  for (const char* name : {"camera.yaml", "left.yaml", "camchain.yaml"}) {
    const fs::path path = FindEntry(folder, name);
    if (path.empty()) continue;
    ASSIGN_OR_RETURN(recording.rig, ReadYamlCalibration(path, FindEntry(folder, "right.yaml")));
    break;
  }
  return absl::OkStatus();
}

absl::StatusOr<cv::Size> FindImageSize(const Recording& recording) {
  for (const RecordedFrame& frame : recording.frames) {
    if (const absl::StatusOr<cv::Mat> image = ReadImageFile(frame.image); image.ok()) {
      return image->size();
    }
  }
  return InvalidArgument("KITTI's calibration needs an image for its size, and none can be read");
}

}  // namespace wayfix::client
