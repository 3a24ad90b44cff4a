#include "client/recording/recording.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <absl/strings/ascii.h>

#include "client/recording/calibration_file.h"
#include "client/recording/folder.h"
#include "client/recording/image_file.h"
#include "client/recording/layouts.h"
#include "client/recording/text_file.h"
#include "common/trajectory.h"

namespace wayfix::client {
namespace {

namespace fs = std::filesystem;

bool IsBag(const fs::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  return extension == ".bag" || extension == ".mcap" || extension == ".db3";
}

// What a recording is named after. A single photograph has its folder's name, as it would with its
// neighbours.
fs::path Namesake(const fs::path& path) {
  const fs::path whole = Normalized(path);
  return IsImageFile(whole) && !fs::is_directory(whole) ? whole.parent_path() : whole;
}

absl::StatusOr<Recording> ReadLayout(const fs::path& path) {
  if (!fs::exists(path)) return NotFound("{}: no such file or folder", path.string());
  if (fs::is_directory(path)
          ? std::ranges::any_of(ListEntries(path), IsBag) && fs::exists(path / "metadata.yaml")
          : IsBag(path)) {
    return InvalidArgument("{0} is a ROS bag; make it a recording with: wayfix-bag {0} OUT_DIR",
                           path.string());
  }
  if (!fs::is_directory(path)) return ReadSingleFile(path);
  if (fs::exists(path / "rgb.txt")) return ReadTum(path);
  if (fs::exists(path / "mav0")) return ReadEuroc(path / "mav0");
  if (fs::exists(path / "cam0/data.csv")) return ReadEuroc(path);
  if (fs::exists(path / "calib.txt") && fs::exists(path / "times.txt") && !fs::exists(path / "rgb"))
    return ReadKitti(path);
  if (fs::exists(path / "std_cam")) return ReadCold(path);
  return ReadFolder(path);
}

absl::Status Calibrate(const std::vector<fs::path>& files, Recording& recording) {
  if (absl::AsciiStrToLower(files.front().extension().string()) == ".txt") {
    ASSIGN_OR_RETURN(const cv::Size size, FindImageSize(recording));
    ASSIGN_OR_RETURN(const KittiCalibration kitti, ReadKittiCalibration(files.front(), 0, size));
    recording.rig = kitti.rig;
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(recording.rig,
                   ReadYamlCalibration(files.front(), files.size() > 1 ? files[1] : fs::path()));
  return absl::OkStatus();
}

constexpr std::array<PoseField, 2> kPoseFields = {&RecordedFrame::map_from_camera,
                                                  &RecordedFrame::odom_from_camera};

bool HasEitherPose(const RecordedFrame& frame) { return IsPosed(frame) || HasOdometry(frame); }

// Frames near the ends, which the shifted poses do not reach, are left without one.
absl::Status ShiftPoses(double seconds, PoseField field, Recording& recording) {
  std::vector<StampedPose> poses;
  for (const RecordedFrame& frame : recording.frames) {
    if (frame.*field && !frame.capture_time) {
      return InvalidArgument("--time-offset is given, but {} has no time", recording.Source(frame));
    }
    poses.push_back({frame.capture_time, frame.*field});
  }
  const Trajectory trajectory = Trajectory::OfFrames(std::move(poses));
  for (RecordedFrame& frame : recording.frames) {
    if (frame.capture_time) frame.*field = trajectory.After(*frame.capture_time, seconds);
  }
  return absl::OkStatus();
}

absl::Status CorrectPoses(const RecordingOptions& options, Recording& recording) {
  if (!options.CorrectsPoses()) return absl::OkStatus();
  if (std::ranges::none_of(recording.frames, HasEitherPose)) {
    return InvalidArgument("an option says how to read poses, but {} has none", recording.name);
  }
  for (const PoseField field : kPoseFields) {
    for (RecordedFrame& frame : recording.frames) {
      std::optional<Rigid3>& pose = frame.*field;
      if (!pose) continue;
      pose = options.pose_convention.ToMapFromCamera(*pose);
      pose->translation *= options.pose_unit_m;
    }
    if (options.time_offset_s != 0)
      RETURN_IF_ERROR(ShiftPoses(options.time_offset_s, field, recording));
  }
  if (std::ranges::none_of(recording.frames, HasEitherPose)) {
    return InvalidArgument("--time-offset is {} s, which leaves no frame of {} with a pose",
                           options.time_offset_s, recording.name);
  }
  return absl::OkStatus();
}

absl::Status ApplyOptions(const RecordingOptions& options, Recording& recording) {
  if (!options.calibration.empty()) RETURN_IF_ERROR(Calibrate(options.calibration, recording));
  // Disparity exists only for a rectified image.
  recording.rectified = options.rectified || recording.range_kind == RangeKind::kDisparity;
  if (options.range_unit) recording.range_unit = options.range_unit;
  if (recording.range_kind == RangeKind::kRightImage && recording.rig && !recording.rig->right &&
      recording.rig->left.raw.distorts() && !recording.rectified) {
    return InvalidArgument(
        "{}: only the left camera is calibrated, so the pair cannot be rectified; add right.yaml, "
        "or say --rectified if it already is",
        recording.path.string());
  }
  RETURN_IF_ERROR(CorrectPoses(options, recording));
  if (!recording.NeedsRectifying()) return absl::OkStatus();
  const Rigid3 raw_from_rectified{.rotation = recording.rig->left.rectified_from_raw.t()};
  for (RecordedFrame& frame : recording.frames) {
    for (const PoseField field : kPoseFields) {
      if (frame.*field) frame.*field = *(frame.*field) * raw_from_rectified;
    }
  }
  return absl::OkStatus();
}

}  // namespace

bool Recording::NeedsRectifying() const {
  return !rectified && range_kind == RangeKind::kRightImage && rig && rig->right &&
         (rig->left.NeedsRectifying() || rig->right->NeedsRectifying());
}

std::optional<Calibration> Recording::SentCalibration() const {
  if (!rig) return std::nullopt;
  Calibration sent =
      rectified || NeedsRectifying() ? Calibration{.pinhole = rig->left.rectified} : rig->left.raw;
  sent.baseline_m = rig->baseline_m;
  return sent;
}

absl::StatusOr<Recording> OpenRecording(const fs::path& path, const RecordingOptions& options) try {
  ASSIGN_OR_RETURN(Recording recording, ReadLayout(path));
  if (recording.frames.empty()) {
    return InvalidArgument("{} holds no images (JPEG, PNG, PGM, PPM, BMP, TIFF or WebP)",
                           path.string());
  }
  recording.path = path;
  recording.name = NameAsText(Namesake(path).filename().string());
  if (fs::is_directory(path) && recording.label_table.empty()) {
    recording.label_table = FindEntry(path, "labels.csv");
  }
  if (fs::is_directory(path)) RETURN_IF_ERROR(AttachOdometry(path, recording));
  RETURN_IF_ERROR(ApplyOptions(options, recording));
  return recording;
} catch (const fs::filesystem_error& error) {
  return FailedPrecondition("cannot read {}: {}", error.path1().string(), error.code().message());
} catch (const cv::Exception& error) {
  return InvalidArgument("{}: the calibration cannot be used ({})", path.string(), error.err);
}

absl::StatusOr<std::vector<Recording>> OpenRecordings(const std::vector<fs::path>& paths,
                                                      const RecordingOptions& options) {
  std::vector<Recording> recordings;
  std::vector<fs::path> parents;
  for (const fs::path& path : paths) {
    ASSIGN_OR_RETURN(Recording recording, OpenRecording(path, options));
    // Photographs named one by one, as a shell's * does, make one recording.
    if (!recordings.empty() && IsImageFile(path) && IsImageFile(recordings.back().path) &&
        Namesake(path) == Namesake(recordings.back().path)) {
      recordings.back().frames.push_back(recording.frames.front());
      continue;
    }
    recordings.push_back(std::move(recording));
    parents.push_back(Namesake(path).parent_path());
  }
  for (bool clash = true; clash;) {
    std::map<std::string, int> uses;
    for (const Recording& recording : recordings) ++uses[recording.name];
    clash = uses.size() < recordings.size();
    for (std::size_t i = 0; i < recordings.size(); ++i) {
      std::string& name = recordings[i].name;
      if (uses[name] == 1) continue;
      if (!parents[i].has_filename())
        return InvalidArgument("{} is named twice", recordings[i].path.string());
      name = fmt::format("{}/{}", NameAsText(parents[i].filename().string()), name);
      parents[i] = parents[i].parent_path();
    }
  }
  return recordings;
}

void KeepEvery(int step, Recording& recording) {
  std::vector<RecordedFrame> kept;
  for (std::size_t i = 0; i < recording.frames.size(); i += step) {
    kept.push_back(std::move(recording.frames[i]));
  }
  recording.frames = std::move(kept);
}

}  // namespace wayfix::client
