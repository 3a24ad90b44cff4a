#include "client/recording/pairing.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "client/recording/folder.h"
#include "client/recording/image_file.h"
#include "client/recording/names.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

namespace fs = std::filesystem;

// How far apart two stamps of one moment may be: over half a period at 30 Hz, as in TUM's tools.
constexpr double kSameMomentS = 0.02;
// Two cameras that were triggered together, or one time that was written twice.
constexpr double kSameInstantS = 0.001;

// In floating point, since the difference of two times may not fit 64 bits.
long double InSeconds(Timestamp time) { return time.count() / 1e9L; }

bool IsTimed(const RecordedFrame& frame) { return frame.capture_time.has_value(); }

// The one of `sorted` whose `time` is nearest to `seconds`, or null if none is within
// `tolerance_s`.
template <typename T>
const T* FindNearest(const std::vector<T>& sorted, std::optional<Timestamp> T::* time,
                     long double seconds, long double tolerance_s) {
  const auto seconds_of = [&](const T& entry) { return InSeconds(*(entry.*time)); };
  const T* nearest = nullptr;
  for (auto entry = std::ranges::lower_bound(sorted, seconds - tolerance_s, {}, seconds_of);
       entry != sorted.end() && seconds_of(*entry) - seconds <= tolerance_s; ++entry) {
    tolerance_s = std::abs(seconds_of(*entry) - seconds);
    nearest = &*entry;
  }
  return nearest;
}

// A name that several files share pairs nothing, unless it is their whole stem.
void PairRangeByName(const std::vector<fs::path>& files, Recording& recording) {
  std::map<fs::path, fs::path> by_stem;
  std::multimap<std::string, fs::path> by_key;
  for (const fs::path& file : files) {
    by_stem.emplace(file.stem(), file);
    by_key.emplace(FrameKey(file), file);
  }
  for (RecordedFrame& frame : recording.frames) {
    if (const auto found = by_stem.find(frame.image.stem()); found != by_stem.end()) {
      frame.range = found->second;
    } else if (const std::string key = FrameKey(frame.image); by_key.count(key) == 1) {
      frame.range = by_key.find(key)->second;
    }
  }
}

// A line for each frame, from a table whose lines name theirs.
absl::StatusOr<std::vector<StampedPose>> ArrangeByName(const PoseTable& table,
                                                       const std::vector<RecordedFrame>& frames) {
  const auto key_of = [](const fs::path& name) {
    return NaturalKey((IsImageFile(name) ? name.stem() : name.filename()).string());
  };
  std::multimap<std::string, std::size_t> indices;
  for (std::size_t i = 0; i < frames.size(); ++i) indices.emplace(key_of(frames[i].name), i);
  std::vector<StampedPose> lines(frames.size());
  for (std::size_t i = 0; i < table.lines.size(); ++i) {
    const std::string key = key_of(table.frames[i]);
    if (indices.count(key) == 1) {
      lines[indices.find(key)->second] = table.lines[i];
    } else if (table.lines.size() == frames.size() && !IsImageFile(table.frames[i])) {
      return table.lines;  // The column only counts the frames.
    } else {
      return InvalidArgument(R"("{}" names {} frames; must name one)", table.frames[i],
                             indices.count(key));
    }
  }
  return lines;
}

// With `bridges_steps`, lines that are as far apart as they usually are count as no gap.
void PairPosesByTime(std::vector<StampedPose> lines, const std::string& file, bool bridges_steps,
                     double offset_s, PoseField field, Recording& recording) {
  std::erase_if(lines, [](const StampedPose& line) { return !line.time || !line.pose; });
  std::ranges::sort(lines, {}, &StampedPose::time);
  const Trajectory trajectory = bridges_steps ? Trajectory::OfFrames(lines) : Trajectory(lines);
  for (RecordedFrame& frame : recording.frames) {
    if (!frame.capture_time) continue;
    frame.*field = trajectory.After(*frame.capture_time, offset_s);
    if (frame.*field) continue;
    const StampedPose* nearest = FindNearest(
        lines, &StampedPose::time, InSeconds(*frame.capture_time) + offset_s, kSameMomentS);
    if (nearest != nullptr) frame.*field = nearest->pose;
  }
  const auto lacking = std::ranges::count_if(
      recording.frames, [&](const RecordedFrame& frame) { return !(frame.*field); });
  if (lacking > 0) {
    recording.notes.push_back(fmt::format("{} has no line near the time of {} of the {} frames",
                                          file, lacking, recording.frames.size()));
  }
}

// Whether there is a line for each frame, and no time says otherwise.
bool IsInStep(const std::vector<StampedPose>& lines, const std::vector<RecordedFrame>& frames) {
  return std::ranges::equal(lines, frames, [](const StampedPose& line, const RecordedFrame& frame) {
    return !line.time || !frame.capture_time ||
           std::abs(InSeconds(*line.time) - InSeconds(*frame.capture_time)) <= kSameInstantS;
  });
}

absl::Status PairPosesByOrder(std::vector<StampedPose> lines, double offset_s, PoseField field,
                              Recording& recording) {
  for (std::size_t i = 0; i < lines.size(); ++i) {
    RecordedFrame& frame = recording.frames[i];
    if (!frame.capture_time) frame.capture_time = lines[i].time;
    lines[i].time = frame.capture_time;
    frame.*field = lines[i].pose;
    if (offset_s != 0 && frame.*field && !frame.capture_time) {
      return InvalidArgument("--time-offset is given, but {} has no time", frame.name);
    }
  }
  if (offset_s == 0) return absl::OkStatus();
  const Trajectory trajectory = Trajectory::OfFrames(std::move(lines));
  for (RecordedFrame& frame : recording.frames) {
    if (frame.capture_time) frame.*field = trajectory.After(*frame.capture_time, offset_s);
  }
  return absl::OkStatus();
}

void ApplyConvention(const RecordingOptions& options, PoseTable& table) {
  // An option that repeats the header must not apply a second time.
  PoseConvention convention = options.pose_convention;
  if (table.header_puts_w_first) convention.w_first = false;
  const double unit_m = options.pose_unit_m != 1 ? options.pose_unit_m : table.position_unit_m;
  for (StampedPose& line : table.lines) {
    if (!line.pose) continue;
    line.pose = convention.ToMapFromCamera(*line.pose);
    line.pose->translation *= unit_m;
  }
}

void TakeNotes(const PoseTable& table, const fs::path& path, Recording& recording) {
  recording.side_files.push_back(path);
  for (const std::string& note : table.notes) {
    recording.notes.push_back(fmt::format("{}: {}", path.filename().string(), note));
  }
}

absl::Status ChoosePairing(const PoseTable& table, const std::string& file, PoseField field,
                           double offset_s, Recording& recording) {
  const std::vector<StampedPose>& lines = table.lines;
  const std::vector<RecordedFrame>& frames = recording.frames;
  if (!table.frames.empty()) {
    ASSIGN_OR_RETURN(std::vector<StampedPose> arranged, ArrangeByName(table, frames));
    return PairPosesByOrder(std::move(arranged), offset_s, field, recording);
  }
  if (IsInStep(lines, frames)) return PairPosesByOrder(lines, offset_s, field, recording);
  const auto has_time = [](const StampedPose& line) { return line.time.has_value(); };
  if (lines.empty() || !std::ranges::all_of(lines, has_time) ||
      !std::ranges::all_of(frames, IsTimed)) {
    return InvalidArgument(
        "it has {} lines for {} frames; must have one for each, or else times for both: the "
        "frames' in times.txt or in their names",
        lines.size(), frames.size());
  }
  const auto [first_line, last_line] = std::ranges::minmax(lines, {}, &StampedPose::time);
  const auto [first, last] = std::ranges::minmax(frames, {}, &RecordedFrame::capture_time);
  if (InSeconds(*first_line.time) - offset_s <= InSeconds(*last.capture_time) + kSameMomentS &&
      InSeconds(*last_line.time) - offset_s >= InSeconds(*first.capture_time) - kSameMomentS) {
    // Key frames are far apart because the camera moved, so a straight line between two is no pose.
    const bool key_frames =
        field == &RecordedFrame::map_from_camera && lines.size() < frames.size();
    PairPosesByTime(lines, file, !key_frames, offset_s, field, recording);
    return absl::OkStatus();
  }
  if (lines.size() != frames.size()) {
    return InvalidArgument(
        "its times run from {:.3f} to {:.3f} s, but the frames' from {:.3f} to {:.3f} s; if its "
        "clock is another, give --time-offset",
        InSeconds(*first_line.time), InSeconds(*last_line.time), InSeconds(*first.capture_time),
        InSeconds(*last.capture_time));
  }
  recording.notes.push_back(fmt::format(
      "{} is on another clock than the frames, so its lines go to them in order", file));
  return PairPosesByOrder(lines, offset_s, field, recording);
}

absl::Status CheckOffsetLeavesPoses(const fs::path& path, double offset_s, PoseField field,
                                    const Recording& recording) {
  const auto has_pose = [&](const RecordedFrame& frame) { return (frame.*field).has_value(); };
  if (offset_s == 0 || std::ranges::any_of(recording.frames, has_pose)) return absl::OkStatus();
  return InvalidArgument("{}: --time-offset is {} s, which leaves no frame with a pose",
                         path.string(), offset_s);
}

}  // namespace

void TakeTimesFromNames(Recording& recording) {
  const auto has_time = [](const RecordedFrame& frame) {
    return TimeInName(frame.image).has_value();
  };
  if (!std::ranges::all_of(recording.frames, has_time)) return;
  for (RecordedFrame& frame : recording.frames) frame.capture_time = TimeInName(frame.image);
}

void PairRangeByTime(const std::vector<RecordedFrame>& ranges, RangeKind kind,
                     Recording& recording) {
  recording.range_kind = kind;
  const double tolerance_s = kind == RangeKind::kRightImage ? kSameInstantS : kSameMomentS;
  for (RecordedFrame& frame : recording.frames) {
    if (!frame.range.empty() || !frame.capture_time) continue;
    const RecordedFrame* nearest = FindNearest(ranges, &RecordedFrame::capture_time,
                                               InSeconds(*frame.capture_time), tolerance_s);
    if (nearest != nullptr) frame.range = nearest->image;
  }
}

absl::Status PairRange(const std::vector<fs::path>& files, RangeKind kind, Recording& recording) {
  if (files.empty()) return absl::OkStatus();
  PairRangeByName(files, recording);
  Recording ranges;
  for (const fs::path& file : files) ranges.frames.push_back({.image = file});
  TakeTimesFromNames(ranges);
  std::erase_if(ranges.frames, std::not_fn(IsTimed));
  std::ranges::sort(ranges.frames, {}, &RecordedFrame::capture_time);
  PairRangeByTime(ranges.frames, kind, recording);

  std::vector<RecordedFrame>& frames = recording.frames;
  if (std::ranges::any_of(frames, HasRange)) return absl::OkStatus();
  if (files.size() != frames.size()) {
    return InvalidArgument("{} has {} images for {} frames, and none has a frame's name or time",
                           files.front().parent_path().string(), files.size(), frames.size());
  }
  for (std::size_t i = 0; i < frames.size(); ++i) frames[i].range = files[i];
  recording.notes.emplace_back("no range image has a frame's name or time, so they pair in order");
  return absl::OkStatus();
}

absl::Status PairPoses(PoseTable table, const fs::path& path, PoseField field,
                       const RecordingOptions& options, Recording& recording) {
  if (recording.frames.empty()) return absl::OkStatus();
  TakeNotes(table, path, recording);
  ApplyConvention(options, table);
  const double offset_s = options.time_offset_s;
  RETURN_IF_ERROR(WithContext(ChoosePairing(table, path.filename(), field, offset_s, recording),
                              path.string()));
  return CheckOffsetLeavesPoses(path, offset_s, field, recording);
}

absl::Status PairSampledPoses(PoseTable table, const fs::path& path,
                              const RecordingOptions& options, Recording& recording) {
  TakeNotes(table, path, recording);
  ApplyConvention(options, table);
  PairPosesByTime(std::move(table.lines), "the ground truth", /*bridges_steps=*/false,
                  options.time_offset_s, &RecordedFrame::map_from_camera, recording);
  return CheckOffsetLeavesPoses(path, options.time_offset_s, &RecordedFrame::map_from_camera,
                                recording);
}

absl::Status PairTimes(const PoseTable& table, const fs::path& path, Recording& recording) {
  TakeNotes(table, path, recording);
  if (table.lines.size() != recording.frames.size()) {
    return InvalidArgument("{} has {} lines for {} frames; must have one for each", path.string(),
                           table.lines.size(), recording.frames.size());
  }
  for (std::size_t i = 0; i < table.lines.size(); ++i) {
    if (!table.lines[i].time) return InvalidArgument("{} holds no times", path.string());
    recording.frames[i].capture_time = table.lines[i].time;
  }
  return absl::OkStatus();
}

}  // namespace wayfix::client
