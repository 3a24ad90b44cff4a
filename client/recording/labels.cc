#include "client/recording/labels.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/recording/image_file.h"
#include "client/recording/label_table.h"
#include "client/recording/text_file.h"

namespace wayfix::client {
namespace {

namespace fs = std::filesystem;

struct Position {
  Recording* recording = nullptr;
  std::size_t index = 0;

  RecordedFrame& frame() const { return recording->frames[index]; }
  bool operator==(const Position&) const = default;
};

// Forgives what a spreadsheet or a typist changes: letter case, the extension, and a number's form.
std::string Loosely(const std::string& name) {
  fs::path path = absl::AsciiStrToLower(name);
  if (IsImageFile(path) || path.extension() == ".0") path.replace_extension();
  std::uint64_t number = 0;
  if (absl::SimpleAtoi(path.filename().string(), &number)) {
    path.replace_filename(std::to_string(number));
  }
  return path;
}

// Finds frames by the ways that a table may spell them.
class FrameIndex {
 public:
  explicit FrameIndex(std::span<Recording> recordings) {
    for (Recording& recording : recordings) {
      for (std::size_t i = 0; i < recording.frames.size(); ++i) Add({&recording, i});
    }
  }

  absl::StatusOr<Position> Find(std::string name) const {
    std::ranges::replace(name, '\\', '/');
    name = fs::path(name).lexically_normal();
    auto found = exact_.find(name);
    if (found == exact_.end()) {
      found = loose_.find(Loosely(name));
      if (found == loose_.end()) return NotFound(R"(there is no frame "{}")", name);
    }
    const std::vector<Position>& matches = found->second;
    if (matches.size() == 1) return matches.front();
    return InvalidArgument(R"("{}" could be {} or {}; write it in full)", name,
                           matches[0].recording->Source(matches[0].frame()),
                           matches[1].recording->Source(matches[1].frame()));
  }

 private:
  // A frame goes by its source, and by its path with any number of leading folders left off.
  void Add(const Position& position) {
    const RecordedFrame& frame = position.frame();
    for (std::string name :
         {position.recording->Source(frame),
          frame.image.empty() ? "" : NameAsText(fs::absolute(frame.image).lexically_normal())}) {
      while (!name.empty()) {
        for (auto* matches : {&exact_[name], &loose_[Loosely(name)]}) {
          if (matches->empty() || matches->back() != position) matches->push_back(position);
        }
        name.erase(0, std::min(name.find('/'), name.size() - 1) + 1);
      }
    }
  }

  std::map<std::string, std::vector<Position>> exact_;
  std::map<std::string, std::vector<Position>> loose_;
};

using Range = std::pair<Position, Position>;

absl::StatusOr<Range> FindRange(const FrameIndex& index, const std::string& first,
                                const std::string& last) {
  ASSIGN_OR_RETURN(const Position from, index.Find(first));
  ASSIGN_OR_RETURN(const Position to, index.Find(last));
  if (from.recording != to.recording || from.index > to.index) {
    return InvalidArgument(R"("{}" does not come after "{}" in one recording)", last, first);
  }
  return Range(from, to);
}

// One cell is a frame if it can be, and otherwise a range such as "0010-0042".
absl::StatusOr<Range> FindFrames(const FrameIndex& index, const Label& label) {
  if (!label.last.empty()) return FindRange(index, label.first, label.last);
  const std::string& cell = label.first;
  absl::StatusOr<Range> single = FindRange(index, cell, cell);
  if (!absl::IsNotFound(single.status())) return single;
  for (const std::string_view dash : {"..", "-", "–"}) {
    for (auto at = cell.find(dash); at != std::string::npos; at = cell.find(dash, at + 1)) {
      absl::StatusOr<Range> range =
          FindRange(index, std::string(absl::StripAsciiWhitespace(cell.substr(0, at))),
                    std::string(absl::StripAsciiWhitespace(cell.substr(at + dash.size()))));
      if (!absl::IsNotFound(range.status())) return range;
    }
  }
  return single;
}

absl::Status Apply(const FrameIndex& index, const Label& label) {
  ASSIGN_OR_RETURN(const Range range, FindFrames(index, label));
  for (Position at = range.first; at.index <= range.second.index; ++at.index) {
    RecordedFrame& frame = at.frame();
    if (!frame.place.empty() && FoldCase(frame.place) != FoldCase(label.place)) {
      return InvalidArgument(R"({} is in "{}" here, but in "{}" above)", frame.name, label.place,
                             frame.place);
    }
    frame.place = label.place;
  }
  return absl::OkStatus();
}

absl::Status ApplyTable(const fs::path& table, std::span<Recording> recordings) {
  ASSIGN_OR_RETURN(
      const LabelTable read,
      ParseFile(table, table.extension() == ".lst" ? ParsePlaceList : ParseLabelTable));
  if (!read.unused_columns.empty() && !recordings.empty()) {
    recordings.front().notes.push_back(
        fmt::format("{}: columns that name neither frames nor places are not used: {}",
                    table.filename().string(), fmt::join(read.unused_columns, ", ")));
  }
  for (Recording& recording : recordings) {
    for (RecordedFrame& frame : recording.frames) frame.place.clear();
  }
  const FrameIndex index(recordings);
  for (const Label& label : read.labels) {
    RETURN_IF_ERROR(
        WithContext(Apply(index, label), fmt::format("{}: row {}", table.string(), label.row)));
  }
  return absl::OkStatus();
}

absl::Status CutIntoSegments(const LabelOptions& options, Recording& recording) {
  const std::size_t count = recording.frames.size();
  if (std::cmp_greater(options.segments, count)) {
    return InvalidArgument("{} has {} frames, too few for {} segments", recording.name, count,
                           options.segments);
  }
  for (std::size_t i = 0; i < count; ++i) {
    recording.frames[i].place = SegmentName(options, i * options.segments / count);
  }
  return absl::OkStatus();
}

}  // namespace

std::string SegmentName(const LabelOptions& options, int index) {
  const bool first = options.route.empty() || options.route == "same";
  return fmt::format("{}-{}", first ? "route" : options.route, index + 1);
}

absl::Status AssignLabels(const LabelOptions& options, std::span<Recording> recordings) {
  if (!options.table.empty()) RETURN_IF_ERROR(ApplyTable(options.table, recordings));
  for (Recording& recording : recordings) {
    if (!options.table.empty()) continue;
    if (options.segments > 0) {
      RETURN_IF_ERROR(CutIntoSegments(options, recording));
    } else if (!recording.label_table.empty()) {
      RETURN_IF_ERROR(ApplyTable(recording.label_table, {&recording, 1}));
    }
  }
  SpellPlacesAlike({}, recordings);
  return absl::OkStatus();
}

void SpellPlacesAlike(const std::vector<std::string>& known, std::span<Recording> recordings) {
  std::map<std::string, std::string> spellings;  // By the folded name.
  for (const std::string& place : known) spellings.emplace(FoldCase(place), place);
  const std::set<std::string> exact(known.begin(), known.end());
  std::set<std::string> noted;
  for (Recording& recording : recordings) {
    for (RecordedFrame& frame : recording.frames) {
      if (exact.contains(frame.place)) continue;
      const std::string& first =
          spellings.emplace(FoldCase(frame.place), frame.place).first->second;
      if (first != frame.place && noted.insert(frame.place).second) {
        recording.notes.push_back(
            fmt::format(R"("{}" is taken as the place "{}")", frame.place, first));
      }
      frame.place = first;
    }
  }
}

}  // namespace wayfix::client
