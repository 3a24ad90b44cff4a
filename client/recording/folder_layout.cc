// Folders that follow no data set's layout, and whose sub-folders' names say what they hold.
#include <algorithm>
#include <map>
#include <utility>

#include <absl/strings/match.h>

#include "client/recording/folder.h"
#include "client/recording/image_folder.h"
#include "client/recording/layouts.h"
#include "client/recording/names.h"
#include "client/recording/pairing.h"
#include "client/recording/text_file.h"

namespace wayfix::client {
namespace {

namespace fs = std::filesystem;
using enum ImageRole;
using Paths = std::vector<fs::path>;

// Those in `folder` itself, or else in the first of its sub-folders that has any.
Paths FindImages(const fs::path& folder) {
  Paths images = ListImages(folder);
  for (const fs::path& entry : images.empty() ? ListEntries(folder) : Paths()) {
    if (images.empty() && fs::is_directory(fs::symlink_status(entry))) images = FindImages(entry);
  }
  return images;
}

// The sub-folders that hold images.
class SubFolders {
 public:
  explicit SubFolders(const fs::path& folder) {
    for (const fs::path& entry : ListEntries(folder)) {
      if (fs::is_directory(entry) && !FindImages(entry).empty())
        found_.emplace_back(RoleOfFolder(entry), entry);
    }
  }

  // In the order of `roles`, and then of their names.
  Paths With(std::initializer_list<ImageRole> roles) const {
    Paths paths;
    for (const ImageRole wanted : roles) {
      for (const auto& [role, path] : found_) {
        if (role == wanted) paths.push_back(path);
      }
    }
    return paths;
  }

  bool Has(ImageRole role) const { return !With({role}).empty(); }
  void Add(const SubFolders& other) {
    found_.insert(found_.end(), other.found_.begin(), other.found_.end());
  }

 private:
  std::vector<std::pair<ImageRole, fs::path>> found_;
};

bool HasAnyEntry(const fs::path& folder, std::initializer_list<const char*> names) {
  return std::ranges::any_of(names,
                             [&](const char* name) { return !FindEntry(folder, name).empty(); });
}

absl::Status HoldsRecordings(const fs::path& entry) {
  return InvalidArgument("{} holds recordings and is not one; name them, as in {}",
                         entry.parent_path().string(), entry.string());
}

// The sub-folder that holds the frames. Empty if they lie in `folder` itself, or in a folder for
// each place. `one_drive` is whether tables show the frames to be one camera's drive.
absl::StatusOr<fs::path> ChoosePictureFolder(const fs::path& folder, const SubFolders& inside,
                                             bool one_drive) {
  if (fs::path rgb = FindEntry(folder, "rgb"); fs::is_directory(rgb)) return rgb;
  one_drive = one_drive || inside.Has(kDepth) || inside.Has(kDisparity);
  const Paths others = inside.With({kUnmarked});
  const Paths cameras = inside.With({kColour, kLeft, kPictures});
  const std::size_t loose = ListImages(folder).size();
  if (cameras.empty()) {
    const Paths lone = inside.With({kUnmarked, kRight});
    return loose == 0 && lone.size() == 1 && (one_drive || others.empty()) ? lone.front()
                                                                           : fs::path();
  }
  if (others.empty() || one_drive) {
    if (!one_drive && HasAnyEntry(cameras.front(), {"labels.csv", "poses.txt", "odometry.txt"})) {
      return HoldsRecordings(cameras.front());
    }
    return loose < FindImages(cameras.front()).size() ? cameras.front() : fs::path();
  }
  // One such name among several others is a place that happens to be called "camera" or "left".
  if (others.size() > 1 && inside.With({kColour, kLeft, kPictures, kRight}).size() == 1)
    return fs::path();
  return InvalidArgument(
      "{}: {}/ could be a camera's frames, or a place like {}/; name it alone if it is the "
      "first, and rename it if it is the second",
      folder.string(), cameras.front().filename().string(), others.front().filename().string());
}

absl::Status AddPlace(const fs::path& folder, const std::string& prefix, const std::string& place,
                      Recording& recording) {
  RETURN_IF_ERROR(AddImageFolder(folder, prefix, place, recording));
  for (const fs::path& entry : ListEntries(folder)) {
    if (!fs::is_directory(fs::symlink_status(entry))) continue;
    const ImageRole role = RoleOfFolder(entry);
    if (role == kDepth || role == kDisparity) return HoldsRecordings(folder);
    if (role == kAnnotation) continue;
    RETURN_IF_ERROR(AddPlace(entry, prefix + NameAsText(entry.filename()) + '/', place, recording));
  }
  return absl::OkStatus();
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

absl::Status AddPlaces(const fs::path& folder, const SubFolders& inside, Recording& recording) {
  if (const Paths range = inside.With({kDepth, kDisparity}); !range.empty()) {
    return InvalidArgument("{} has {}/ but no rgb/, which is where its frames belong",
                           folder.string(), range.front().filename().string());
  }
  // A camera's card starts a new folder for every thousand photographs.
  const bool card = absl::EqualsIgnoreCase(Normalized(folder).filename().string(), "DCIM");
  const Paths places = inside.With({kUnmarked, kColour, kLeft, kPictures, kRight});
  for (const fs::path& entry : ListEntries(folder)) {
    if (std::ranges::count(places, entry) == 0) continue;
    if (HasAnyEntry(entry, {"rgb", "labels.csv"})) return HoldsRecordings(entry);
    const std::string name = NameAsText(entry.filename());
    RETURN_IF_ERROR(AddPlace(entry, name + '/', card ? "" : name, recording));
  }
  if (card) return absl::OkStatus();
  recording.layout = "a folder for each place";
  RestoreDrivingOrder(recording.frames);
  return absl::OkStatus();
}

// Adds the frames, and gives the folders that may hold their range.
absl::StatusOr<std::map<ImageRole, Paths>> AddFrames(const fs::path& top, Recording& recording) {
  const bool one_drive = HasAnyEntry(top, {"poses.txt", "odometry.txt", "times.txt"});
  fs::path folder = top;
  SubFolders inside(top);
  SubFolders around = inside;
  std::map<ImageRole, Paths> companions;
  for (;;) {
    ASSIGN_OR_RETURN(const fs::path chosen, ChoosePictureFolder(folder, inside, one_drive));
    if (chosen.empty() && (inside.Has(kUnmarked) || ListImages(folder).empty())) {
      RETURN_IF_ERROR(AddImageFolder(folder, "", "", recording));
      RETURN_IF_ERROR(AddPlaces(folder, inside, recording));
      return std::map<ImageRole, Paths>();
    }
    if (chosen.empty()) break;
    // A right camera goes with the left one, and not with a colour camera that lies beside both.
    if (!inside.Has(kLeft) || RoleOfFolder(chosen) == kLeft) {
      const Paths right = inside.With({kRight});
      if (!right.empty() && right.front() != chosen) companions[kRight] = right;
    }
    if (const Paths cameras = inside.With({kPictures});
        cameras.size() == 2 && cameras.front() == chosen) {
      companions[kPictures] = {cameras.back()};
    }
    folder = chosen;
    recording.layout = NameAsText(folder.lexically_relative(top)) + "/ and its companions";
    if (!ListImages(folder).empty()) break;
    inside = SubFolders(folder);
    around.Add(inside);
  }
  if (folder == top) companions[kRight] = inside.With({kRight});
  for (const ImageRole role : {kDepth, kDisparity}) companions[role] = around.With({role});
  RETURN_IF_ERROR(AddImageFolder(folder, "", "", recording));
  return companions;
}

absl::Status AttachRange(std::map<ImageRole, Paths> companions, Recording& recording) {
  // Only a calibration can say that cam1 is the right one of a pair.
  if (companions[kRight].empty() && recording.rig && recording.rig->right)
    companions[kRight] = companions[kPictures];
  for (const auto& [role, kind] : kRangeRoles) {
    const Paths& folders = companions[role];
    if (folders.empty() || recording.range_kind) continue;
    const auto registered = std::ranges::find_if(folders, [](const fs::path& folder) {
      const std::vector<std::string> words = SplitWords(folder.filename().string());
      return std::ranges::count(words, "aligned") + std::ranges::count(words, "registered") > 0;
    });
    RETURN_IF_ERROR(PairRange(
        FindImages(registered != folders.end() ? *registered : folders.front()), kind, recording));
  }
  return absl::OkStatus();
}

absl::Status AttachTables(const fs::path& folder, const RecordingOptions& options,
                          Recording& recording) {
  RETURN_IF_ERROR(AttachTimes(FindEntry(folder, "times.txt"), recording));
  const auto attach_poses = [&](Recording& target) {
    return AttachPoses(FindEntry(folder, "poses.txt"), &RecordedFrame::map_from_camera, options,
                       target);
  };
  // Either table may be the one with a line for each frame, whose times the other then needs.
  Recording odometry_first = recording;
  const absl::Status odometry = AttachOdometry(folder, options, odometry_first);
  if (odometry.ok()) {
    recording = std::move(odometry_first);
    return attach_poses(recording);
  }
  return attach_poses(recording).ok() ? AttachOdometry(folder, options, recording) : odometry;
}

}  // namespace

absl::StatusOr<Recording> ReadFolder(const fs::path& folder, const RecordingOptions& options) {
  Recording recording{.layout = "a folder of images"};
  ASSIGN_OR_RETURN(const auto companions, AddFrames(folder, recording));
  if (recording.frames.empty()) return recording;
  RETURN_IF_ERROR(AttachCalibration(FindCalibration(folder), options, recording));
  // Range that is named by time is on the clock of the frames' names, if they have one.
  TakeTimesFromNames(recording);
  const bool named_by_time = recording.frames.front().capture_time.has_value();
  if (named_by_time) RETURN_IF_ERROR(AttachRange(companions, recording));
  RETURN_IF_ERROR(AttachTables(folder, options, recording));
  if (!named_by_time) RETURN_IF_ERROR(AttachRange(companions, recording));
  return recording;
}

}  // namespace wayfix::client
