#include "client/recording/image_folder.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include <absl/strings/match.h>

#include "client/recording/folder.h"
#include "client/recording/image_file.h"
#include "client/recording/layouts.h"
#include "client/recording/names.h"
#include "client/recording/pairing.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

namespace fs = std::filesystem;
using enum ImageRole;

struct Listed {
  fs::path path;
  ImageRole role = kUnmarked;
  std::string key;
};

bool IsRange(ImageRole role) { return role == kDepth || role == kDisparity; }

// A name alone does not make a mask or a right image: the picture that it goes with must be there.
void UnmarkLoneFiles(bool may_be_pairs, std::vector<Listed>& files) {
  std::set<std::pair<std::string, ImageRole>> present;
  for (const Listed& file : files) present.emplace(file.key, file.role);
  const auto is_unsided = [](const Listed& file) {
    return file.role == kUnmarked || file.role == kColour;
  };
  const auto has_its_left = [&](const Listed& file) {
    return file.role == kRight && present.contains({file.key, kLeft});
  };
  const bool pairs = may_be_pairs && std::ranges::any_of(files, has_its_left) &&
                     2 * std::ranges::count_if(files, is_unsided) < std::ssize(files);
  for (Listed& file : files) {
    const bool accompanies = present.contains({file.key, kUnmarked}) ||
                             present.contains({file.key, kColour}) ||
                             present.contains({file.key, kLeft});
    if ((file.role == kRight && !pairs) || (file.role == kAnnotation && !accompanies))
      file.role = kUnmarked;
  }
}

// Of 0001.jpg and 0001.png, one that is deep and grey is the other's depth. Gives how many are.
int MarkNamesakes(std::vector<Listed>& files) {
  std::map<std::string, std::vector<Listed*>> by_key;
  for (Listed& file : files) {
    if (file.role == kUnmarked || file.role == kColour) by_key[file.key].push_back(&file);
  }
  int marked = 0;
  for (const auto& [key, namesakes] : by_key) {
    if (namesakes.size() != 2) continue;
    const bool first = IsDeepGreyFile(namesakes[0]->path);
    if (first == IsDeepGreyFile(namesakes[1]->path)) continue;
    namesakes[first ? 0 : 1]->role = kDepth;
    ++marked;
  }
  return marked;
}

std::vector<fs::path> WithRole(const std::vector<Listed>& files, ImageRole role) {
  std::vector<fs::path> paths;
  for (const Listed& file : files) {
    if (file.role == role) paths.push_back(file.path);
  }
  // JPEGs beside real range are its coloured previews.
  const auto is_jpeg = [](const fs::path& path) {
    return absl::StartsWithIgnoreCase(path.extension().string(), ".jp");
  };
  if (IsRange(role) && !std::ranges::all_of(paths, is_jpeg)) std::erase_if(paths, is_jpeg);
  return paths;
}

}  // namespace

absl::Status AddImageFolder(const fs::path& folder, const std::string& prefix,
                            const std::string& place, Recording& recording) {
  std::vector<Listed> files;
  for (const fs::path& path : ListImages(folder))
    files.push_back({path, RoleOfFile(path), FrameKey(path)});
  if (files.empty()) return absl::OkStatus();
  if (std::ranges::all_of(files, IsRange, &Listed::role) ||
      IsRange(RoleOfFolder(Normalized(folder)))) {
    if (IsDeepGreyFile(files.front().path)) {
      return InvalidArgument("{} holds depth or disparity, but not the pictures that go with it",
                             folder.string());
    }
    for (Listed& file : files) file.role = kUnmarked;
  }
  UnmarkLoneFiles(place.empty(), files);
  if (const int count = MarkNamesakes(files); count > 0) {
    recording.notes.push_back(fmt::format(
        "{} 16-bit or float files are taken as the depth of the pictures whose names they share",
        count));
  }

  std::vector<fs::path> pictures;
  for (const Listed& file : files) {
    if (file.role == kUnmarked || file.role == kColour || file.role == kLeft)
      pictures.push_back(file.path);
  }
  Recording part{.frames = ToFrames(pictures, prefix)};
  TakeTimesFromNames(part);
  for (const auto& [role, kind] : kRangeRoles) {
    const std::vector<fs::path> ranges = WithRole(files, role);
    // Files that pair with nothing are told of as unused.
    if (ranges.empty() || recording.range_kind.value_or(kind) != kind ||
        !PairRange(ranges, kind, part).ok())
      continue;
    recording.range_kind = kind;
  }
  for (RecordedFrame& frame : part.frames) {
    frame.place = place;
    frame.capture_time.reset();  // Names are times only if those of the whole recording are.
    recording.frames.push_back(std::move(frame));
  }
  recording.notes.insert(recording.notes.end(), part.notes.begin(), part.notes.end());
  return absl::OkStatus();
}

}  // namespace wayfix::client
