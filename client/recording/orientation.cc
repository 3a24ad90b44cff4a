#include "client/recording/orientation.h"

#include <algorithm>
#include <array>
#include <utility>

#include "client/recording/image_file.h"
#include "client/recording/media.h"
#include "common/files.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

// Clockwise. Empty for the orientations that mirror.
std::optional<int> QuarterTurns(int orientation) {
  constexpr std::array kOrientations = {1, 6, 3, 8};
  const auto found = std::ranges::find(kOrientations, orientation);
  if (found == kOrientations.end()) return std::nullopt;
  return found - kOrientations.begin();
}

// A quarter turn clockwise takes the pixel (x, y) to (height - 1 - y, x).
Pinhole QuarterTurned(const Pinhole& pinhole) {
  const auto& [size, fx, fy, cx, cy] = pinhole;
  return {{size.height, size.width}, fy, fx, size.height - 1 - cy, cx};
}

void TurnAQuarter(Rig& rig) {
  Calibration& raw = rig.left.raw;
  raw.pinhole = QuarterTurned(raw.pinhole);
  if (raw.lens == Lens::kRadialTangential && !raw.distortion.empty()) {
    // The tangential terms (p2, p1) are a vector in the picture's plane.
    raw.distortion[3] = 0 - std::exchange(raw.distortion[2], raw.distortion[3]);
  }
  // Disparities stay as they are, so fx times the baseline must too.
  rig.baseline_m *= rig.left.rectified.fx / rig.left.rectified.fy;
  rig.left.rectified = QuarterTurned(rig.left.rectified);
}

void TurnAQuarter(Recording& recording) {
  if (recording.rig) TurnAQuarter(*recording.rig);
  const Rigid3 stored_from_turned{.rotation = {0, 1, 0, -1, 0, 0, 0, 0, 1}};
  ChangeCameraAxes(stored_from_turned, recording);
}

int FindCommonestOrientation(Recording& recording) {
  std::array<std::size_t, 9> counts{};
  for (const RecordedFrame& frame : recording.frames) ++counts[ReadOrientation(frame.image)];
  const auto commonest = std::ranges::max_element(counts);
  if (const std::size_t others = recording.frames.size() - *commonest; others > 0) {
    recording.notes.push_back(fmt::format(
        "{} of {} frames have another EXIF orientation than the rest, and are turned like the rest "
        "so that one camera fits them all",
        others, recording.frames.size()));
  }
  return commonest - counts.begin();
}

bool IsCalibratedUpright(const Recording& recording) {
  if (!recording.rig || !SwapsSides(*recording.orientation)) return false;
  const std::optional<cv::Size> stored = FindStoredSize(recording);
  const cv::Size calibrated = recording.rig->left.raw.pinhole.size;
  return stored && (stored->aspectRatio() - 1) * (calibrated.aspectRatio() - 1) < 0;
}

}  // namespace

std::optional<cv::Size> FindStoredSize(const Recording& recording) {
  if (recording.IsVideo()) {
    const absl::StatusOr<const Media*> media = LoadMedia();
    if (!media.ok()) return std::nullopt;
    for (const auto video = (*media)->open_video(recording.path); video->Advance();) {
      if (const cv::Mat picture = video->Picture(); !picture.empty()) return picture.size();
    }
    return std::nullopt;
  }
  for (const RecordedFrame& frame : recording.frames) {
    const absl::StatusOr<cv::Mat> image = DecodeAsStored(ReadFile(frame.image).value_or(""));
    if (image.ok()) return image->size();
  }
  return std::nullopt;
}

absl::Status TurnCameraUpright(Recording& recording) {
  if (!recording.rig && std::ranges::none_of(recording.frames, HasEitherPose)) {
    return absl::OkStatus();
  }
  if (!recording.orientation) recording.orientation = FindCommonestOrientation(recording);
  if (recording.orientation == kAsStored || IsCalibratedUpright(recording)) return absl::OkStatus();
  if (recording.range_kind == RangeKind::kRightImage) {
    recording.orientation = kAsStored;
    recording.notes.emplace_back(
        "the EXIF orientation is not applied, because a pair is matched along its sensors' rows");
    return absl::OkStatus();
  }
  const std::optional<int> turns = QuarterTurns(*recording.orientation);
  if (!turns) {
    return InvalidArgument(
        "{}: the pictures' orientation tag (EXIF {}) mirrors them, so the calibration and poses "
        "could be for either side of the mirror; remove the tag",
        recording.path.string(), *recording.orientation);
  }
  for (int turn = 0; turn < *turns; ++turn) TurnAQuarter(recording);
  return absl::OkStatus();
}

}  // namespace wayfix::client
