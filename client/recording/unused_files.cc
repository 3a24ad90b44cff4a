#include "client/recording/unused_files.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "client/recording/folder.h"
#include "client/recording/image_file.h"
#include "client/recording/names.h"
#include "client/recording/text_file.h"

namespace wayfix::client {
namespace {

namespace fs = std::filesystem;

// Empty for a file that is no data.
std::string_view WhyUnused(const fs::path& file, bool beside_range, bool nested) {
  const std::string extension = absl::AsciiStrToLower(file.extension().string());
  if (IsAmong(absl::AsciiStrToLower(file.stem().string()), {"readme", "license", "licence"}) ||
      IsAmong(absl::AsciiStrToLower(file.filename().string()), {"thumbs.db", "desktop.ini"}) ||
      IsAmong(extension, {".md", ".pdf", ".html", ".aae", ".xmp"})) {
    return "";
  }
  if (IsImageFile(file)) {
    return beside_range ? "no frame has such a name or time"
                        : "a recording has the pictures of one camera, and one kind of range";
  }
  if (IsAmong(extension, {".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".h264"})) {
    return "a video is a recording of its own, so name its file";
  }
  if (IsAmong(extension, {".bag", ".mcap", ".db3"})) return "wayfix-bag makes a recording of a bag";
  const bool table = IsAmong(extension, {".txt", ".csv", ".tsv", ".tum"});
  const bool calibration = IsAmong(extension, {".yaml", ".yml", ".xml", ".json"});
  if (nested && (table || calibration)) return "this layout keeps no table or calibration there";
  if (table) return "tables must be called poses.txt, odometry.txt, times.txt or labels.csv";
  if (calibration)
    return "a calibration must be called camera.yaml, or be given with --calibration";
  return "Wayfix does not read this format";
}

std::vector<fs::path> ListFilesUnder(const fs::path& entry) {
  if (!fs::is_directory(entry)) return {entry};
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator at(entry, fs::directory_options::skip_permission_denied);
       at != fs::recursive_directory_iterator(); ++at) {
    if (at->path().filename().string().starts_with('.')) {
      at.disable_recursion_pending();
    } else if (!at->is_directory()) {
      files.push_back(*at);
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

void NoteUnusedFiles(Recording& recording) {
  std::set<std::string> used;
  std::set<fs::path> range_folders;
  for (const fs::path& file : recording.side_files) used.insert(file.lexically_normal());
  used.insert(recording.label_table.lexically_normal());
  for (const RecordedFrame& frame : recording.frames) {
    used.insert(frame.image.lexically_normal());
    if (!HasRange(frame)) continue;
    used.insert(frame.range.lexically_normal());
    range_folders.insert(frame.range.lexically_normal().parent_path());
  }
  // For each reason, what lies in each of the folder's entries: a first file, and how many.
  std::map<std::string_view, std::map<fs::path, std::pair<fs::path, int>>> unused;
  for (const fs::path& entry : ListEntries(recording.path)) {
    for (const fs::path& file : ListFilesUnder(entry)) {
      const fs::path normal = file.lexically_normal();
      if (used.contains(normal)) continue;
      const std::string_view why =
          WhyUnused(file, range_folders.contains(normal.parent_path()), file != entry);
      if (why.empty()) continue;
      ++unused[why]
            .try_emplace(entry, file.lexically_relative(recording.path), 0)
            .first->second.second;
    }
  }
  for (const auto& [why, entries] : unused) {
    constexpr int kMostNamed = 5;
    std::string names;
    int named = 0;
    int files = 0;
    for (const auto& [entry, found] : entries) {
      files += found.second;
      if (named < kMostNamed) names += (named++ > 0 ? ", " : "") + NameAsText(found.first);
    }
    recording.notes.push_back(fmt::format("{} {} not used ({}{}): {}", files,
                                          files == 1 ? "file is" : "files are", names,
                                          files > named ? " and others" : "", why));
  }
}

}  // namespace wayfix::client
