#include "client/recording/recording.h"

#include <algorithm>
#include <map>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include "client/recording/folder.h"
#include "client/recording/image_file.h"
#include "client/recording/layouts.h"
#include "client/recording/orientation.h"
#include "client/recording/text_file.h"
#include "client/recording/unused_files.h"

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

absl::StatusOr<Recording> ReadLayout(const fs::path& path, const RecordingOptions& options) {
  if (!fs::exists(path)) return NotFound("{}: no such file or folder", path.string());
  if (fs::is_directory(path)
          ? std::ranges::any_of(ListEntries(path), IsBag) && fs::exists(path / "metadata.yaml")
          : IsBag(path)) {
    return InvalidArgument("{0} is a ROS bag; make it a recording with: wayfix-bag {0} OUT_DIR",
                           path.string());
  }
  if (!fs::is_directory(path)) return ReadSingleFile(path, options);
  const auto has = [&](const char* entry) { return fs::exists(path / entry); };
  if (has("rgb.txt")) return ReadTum(path, options);
  if (has("mav0") || has("cam0/data.csv")) return ReadEuroc(path, options);
  if (has("calib.txt") && has("times.txt") && (has("image_0") || has("image_2")))
    return ReadKitti(path, options);
  if (has("std_cam")) return ReadCold(path, options);
  return ReadFolder(path, options);
}

absl::Status ApplyOptions(const RecordingOptions& options, Recording& recording) {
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
  if (options.CorrectsPoses() && std::ranges::none_of(recording.frames, HasEitherPose)) {
    return InvalidArgument("an option says how to read poses, but {} has none", recording.name);
  }
  if (recording.NeedsRectifying()) {
    ChangeCameraAxes({.rotation = recording.rig->left.rectified_from_raw.t()}, recording);
  }
  return absl::OkStatus();
}

// Opens all but the orientation, which is one for all the photographs that make a recording.
absl::StatusOr<Recording> OpenAsStored(const fs::path& path, const RecordingOptions& options) try {
  ASSIGN_OR_RETURN(Recording recording, ReadLayout(path, options));
  recording.path = path;
  recording.name = NameAsText(Namesake(path).filename().string());
  if (fs::is_directory(path)) {
    if (recording.label_table.empty()) recording.label_table = FindEntry(path, "labels.csv");
    NoteUnusedFiles(recording);
  }
  if (recording.frames.empty()) {
    recording.notes.insert(recording.notes.begin(),
                           "holds no images (JPEG, PNG, HEIC, PGM, PPM, BMP, TIFF or WebP)");
    return InvalidArgument("{} {}", path.string(), absl::StrJoin(recording.notes, "; "));
  }
  RETURN_IF_ERROR(ApplyOptions(options, recording));
  return recording;
} catch (const fs::filesystem_error& error) {
  return FailedPrecondition("cannot read {}: {}", error.path1().string(), error.code().message());
} catch (const cv::Exception& error) {
  return InvalidArgument("{}: the calibration cannot be used ({})", path.string(), error.err);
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

absl::StatusOr<Recording> OpenRecording(const fs::path& path, const RecordingOptions& options) {
  ASSIGN_OR_RETURN(Recording recording, OpenAsStored(path, options));
  RETURN_IF_ERROR(TurnCameraUpright(recording));
  return recording;
}

absl::StatusOr<std::vector<Recording>> OpenRecordings(const std::vector<fs::path>& paths,
                                                      const RecordingOptions& options) {
  std::vector<Recording> recordings;
  std::vector<fs::path> parents;
  for (const fs::path& path : paths) {
    ASSIGN_OR_RETURN(Recording recording, OpenAsStored(path, options));
    // Photographs named one by one, as a shell's * does, make one recording.
    if (!recordings.empty() && IsImageFile(path) && IsImageFile(recordings.back().path) &&
        Namesake(path) == Namesake(recordings.back().path)) {
      recordings.back().frames.push_back(recording.frames.front());
      continue;
    }
    recordings.push_back(std::move(recording));
    parents.push_back(Namesake(path).parent_path());
  }
  for (Recording& recording : recordings) RETURN_IF_ERROR(TurnCameraUpright(recording));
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

void ChangeCameraAxes(const Rigid3& old_from_new, Recording& recording) {
  for (RecordedFrame& frame : recording.frames) {
    if (frame.map_from_camera) frame.map_from_camera = *frame.map_from_camera * old_from_new;
    if (frame.odom_from_camera) frame.odom_from_camera = *frame.odom_from_camera * old_from_new;
  }
}

void KeepEvery(int step, Recording& recording) {
  std::vector<RecordedFrame> kept;
  for (std::size_t i = 0; i < recording.frames.size(); i += step) {
    kept.push_back(std::move(recording.frames[i]));
  }
  recording.frames = std::move(kept);
}

}  // namespace wayfix::client
