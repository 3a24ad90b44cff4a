#include "client/recording/pose_table.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <span>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/recording/pose_columns.h"
#include "client/recording/text_file.h"
#include "client/recording/trajectory.h"

namespace wayfix::client {
namespace {

using Cells = std::vector<std::string>;

constexpr std::array<std::size_t, 7> kTumPose = {1, 2, 3, 4, 5, 6, 7};
constexpr std::size_t kTumColumns = 8;

// A long double keeps every digit of a Unix time in nanoseconds. A comma is a decimal comma.
std::optional<long double> ToNumber(std::string cell) {
  std::ranges::replace(cell, ',', '.');
  char* end = nullptr;
  const long double number = std::strtold(cell.c_str(), &end);
  return cell.empty() || *end != '\0' ? std::nullopt : std::optional(number);
}

bool IsNumber(const std::string& cell) { return ToNumber(cell).has_value(); }

absl::StatusOr<long double> NumberAt(const Cells& cells, std::size_t column) {
  if (column >= cells.size()) return InvalidArgument("column {} is missing", column + 1);
  const std::optional<long double> number = ToNumber(cells[column]);
  if (!number || !std::isfinite(static_cast<double>(*number))) {
    return InvalidArgument(R"("{}" is not a finite number)", cells[column]);
  }
  return *number;
}

char FindSeparator(const std::string& line) {
  const auto has = [&](const char* text) { return absl::StrContains(line, text); };
  if (has(";")) return ';';
  if (has("\t")) return '\t';
  const bool decimal_commas =
      has(" ") && !has(".") && !has(", ") && std::ranges::none_of(line, absl::ascii_isalpha);
  return has(",") && !decimal_commas ? ',' : ' ';
}

// Programs mix separators on one line, so a cell that holds several numbers is parted again.
Cells SplitLine(const std::string& line) {
  const char separator = FindSeparator(line);
  const absl::StatusOr<std::vector<Row>> rows = ParseCsv(line, separator);
  if (!rows.ok()) return {line};
  if (rows->empty()) return {};
  Cells cells;
  for (const std::string& cell : rows->front().cells) {
    const Cells parts = absl::StrSplit(
        cell, absl::ByAnyChar(absl::StrContains(cell, '.') ? " ," : " "), absl::SkipEmpty());
    if (!parts.empty() && std::ranges::all_of(parts, IsNumber)) {
      cells.insert(cells.end(), parts.begin(), parts.end());
    } else if (separator != ' ' || !cell.empty()) {
      cells.push_back(cell);
    }
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

// The words of a line, each with the unit that follows it in brackets.
Cells SplitTitles(const std::string& line) {
  Cells titles;
  for (const std::string& word :
       Cells(absl::StrSplit(line, absl::ByAnyChar(" \t,;"), absl::SkipEmpty()))) {
    const bool unit = (word.starts_with('[') && word.ends_with(']')) ||
                      (word.starts_with('(') && word.ends_with(')'));
    if (unit && !titles.empty()) {
      titles.back() += word;
    } else {
      titles.push_back(word);
    }
  }
  return titles;
}

// A line above the numbers: a header, a title or a comment.
struct Heading {
  int number = 0;
  std::string text;
  bool comment = false;
};

struct Sheet {
  std::vector<Heading> headings;
  std::vector<Row> rows;
  std::size_t width = 0;  // Of the widest row.
};

Sheet SplitSheet(std::string_view text) {
  Sheet sheet;
  int number = 0;
  bool under_header = false;
  for (std::string line : Cells(absl::StrSplit(std::string(text), '\n'))) {
    ++number;
    const std::size_t start = line.find_first_not_of(" \t");
    const bool comment = start != std::string::npos && line[start] == '#';
    if (comment) line.erase(0, start + 1);
    const Cells cells = SplitLine(line);
    if (cells.empty() || (comment && !sheet.rows.empty())) continue;
    const auto numbers = std::ranges::count_if(cells, IsNumber);
    const auto words = std::ssize(cells) - numbers - std::ranges::count(cells, "");
    if (!comment && (!sheet.rows.empty() || numbers > (under_header ? 0 : words))) {
      sheet.width = std::max(sheet.width, cells.size());
      sheet.rows.push_back({number, cells});
    } else {
      under_header = !comment && numbers == 0 && std::ranges::any_of(cells, IsPoseTitle);
      sheet.headings.push_back({number, line, comment});
    }
  }
  return sheet;
}

// The titles of the columns, if that is what `heading` holds.
std::optional<Cells> FindTitles(const Heading& heading, std::size_t width) {
  Cells cells = SplitLine(heading.text);
  Cells words = SplitTitles(heading.text);
  Cells known;
  std::ranges::copy_if(words, std::back_inserter(known), IsPoseTitle);
  // A sentence may speak of a time, or of x, y and z. A comment must therefore name a whole pose.
  const std::size_t least = width >= kTumPose.size() && heading.comment ? kTumPose.size() : 1;
  if (known.size() < least) return std::nullopt;
  if (cells.size() == width) return cells;
  if (words.size() == width) return words;
  if (known.size() < kTumPose.size()) return std::nullopt;
  if (!heading.comment) return cells;
  if (known.size() == width || (known.size() == kTumColumns && words == known)) return known;
  return std::nullopt;
}

// Empty if the sheet has no header.
absl::StatusOr<std::optional<PoseColumns>> FindColumns(const Sheet& sheet) {
  for (auto heading = sheet.headings.rbegin(); heading != sheet.headings.rend(); ++heading) {
    const std::string line = fmt::format("line {}", heading->number);
    const std::optional<Cells> titles = FindTitles(*heading, sheet.width);
    if (!titles) continue;
    if (titles->size() < sheet.width && !heading->comment) {
      return InvalidArgument("{}: the header has {} titles for {} columns", line, titles->size(),
                             sheet.width);
    }
    const absl::StatusOr<PoseColumns> columns = ReadPoseHeader(*titles);
    RETURN_IF_ERROR(WithContext(columns.status(), line));
    // Titles such as r11 say nothing that the count of a matrix's numbers does not.
    if (!columns->pose && sheet.width > kTumColumns) continue;
    if (!columns->pose && sheet.width == kTumColumns) {
      return InvalidArgument(
          "{}: the header names no pose; it must have x, y, z, qx, qy, qz and qw", line);
    }
    return *columns;
  }
  for (const Heading& heading : sheet.headings) {
    if (MentionsWFirst(SplitTitles(heading.text))) {
      return InvalidArgument(
          R"(line {} puts qw first, but does not name each column; make it "time x y z qw qx qy qz")",
          heading.number);
    }
  }
  return std::nullopt;
}

// A line whose time is in a unit that is not yet known.
struct RawLine {
  std::optional<long double> time;
  std::optional<Rigid3> pose;
};

absl::StatusOr<RawLine> ReadByColumns(const Cells& cells, const PoseColumns& columns) {
  RawLine line;
  if (columns.time) {
    ASSIGN_OR_RETURN(line.time, NumberAt(cells, *columns.time));
  }
  if (columns.nanoseconds) {
    ASSIGN_OR_RETURN(const long double nanoseconds, NumberAt(cells, *columns.nanoseconds));
    *line.time += nanoseconds / 1e9L;
  }
  const auto is_blank = [&](std::size_t at) { return at >= cells.size() || cells[at].empty(); };
  if (!columns.pose || std::ranges::all_of(*columns.pose, is_blank)) return line;
  std::array<double, 7> n{};
  for (std::size_t i = 0; i < n.size(); ++i) {
    ASSIGN_OR_RETURN(n[i], NumberAt(cells, (*columns.pose)[i]));
  }
  const cv::Vec4d xyzw(n[3], n[4], n[5], n[6]);
  if (const double length = cv::norm(xyzw); !(std::abs(length - 1) <= 0.1)) {
    return InvalidArgument("the quaternion's length is {:.3g}; must be 1", length);
  }
  line.pose = Rigid3::FromQuaternion(xyzw, {n[0], n[1], n[2]});
  return line;
}

absl::StatusOr<Rigid3> ReadMatrix(const Cells& cells, std::size_t first) {
  std::vector<double> numbers(cells.size() - first);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    ASSIGN_OR_RETURN(numbers[i], NumberAt(cells, first + i));
  }
  return PoseFromMatrix(numbers);
}

bool IsMatrixSize(std::size_t count) { return count == 12 || count == 16; }

// A matrix has no time before it if it fills the line.
bool HoldsMatrices(const Sheet& sheet) {
  if (IsMatrixSize(sheet.width)) return true;
  return IsMatrixSize(sheet.width - 1) && std::ranges::any_of(sheet.rows, [&](const Row& row) {
           return row.cells.size() == sheet.width && ReadMatrix(row.cells, 1).ok();
         });
}

absl::StatusOr<RawLine> ReadByCount(const Cells& cells, bool matrices) {
  if (cells.size() == 1) return ReadByColumns(cells, {.time = 0});
  if (cells.size() < kTumColumns) {
    return InvalidArgument(R"(it has {} numbers; must be "time x y z qx qy qz qw")", cells.size());
  }
  if (!matrices) return ReadByColumns(cells, {.time = 0, .pose = kTumPose});
  RawLine line;
  if (!IsMatrixSize(cells.size())) {
    ASSIGN_OR_RETURN(line.time, NumberAt(cells, 0));
  }
  ASSIGN_OR_RETURN(line.pose, ReadMatrix(cells, line.time ? 1 : 0));
  return line;
}

// Unix time shows its unit by its size. Any other clock counts seconds, or else nanoseconds if its
// steps are too large for anything else.
absl::StatusOr<std::int64_t> FindTimeUnit(const std::vector<RawLine>& lines) {
  std::vector<long double> times;
  for (const RawLine& line : lines) {
    if (line.time) times.push_back(*line.time);
  }
  constexpr std::int64_t kSecond = 1'000'000'000;
  if (times.empty()) return kSecond;
  std::ranges::sort(times);
  std::vector<long double> steps = {0};
  for (std::size_t i = 1; i < times.size(); ++i) steps.push_back(times[i] - times[i - 1]);
  std::ranges::sort(steps);
  const long double step = steps[steps.size() / 2];

  const auto is_unix = [&](std::int64_t unit_ns) {
    return times.front() * unit_ns >= 1e18L && times.back() * unit_ns < 4e18L;  // 2001 to 2096.
  };
  constexpr long double kStepAt400HzNs = 2.5e6;
  if (is_unix(1)) return 1;
  if (is_unix(1'000)) return 1'000;
  const bool whole =
      std::ranges::all_of(times, [](long double time) { return time == std::floor(time); });
  if (whole && step >= kStepAt400HzNs) return 1;
  if (is_unix(1'000'000)) return 1'000'000;
  constexpr long double kHourS = 3600;
  if (is_unix(kSecond) || ((!whole || step < kHourS) && times.back() < 9e9L)) return kSecond;
  return InvalidArgument(
      "times such as {:.0f} could be in several units; state theirs in a header, as in time_us",
      times.back());
}

absl::StatusOr<PoseTable> ReadSheet(const Sheet& sheet, const std::optional<PoseColumns>& columns) {
  const bool matrices = !columns && HoldsMatrices(sheet);
  PoseTable table;
  std::vector<RawLine> lines;
  for (const Row& row : sheet.rows) {
    const absl::StatusOr<RawLine> line =
        columns ? ReadByColumns(row.cells, *columns) : ReadByCount(row.cells, matrices);
    RETURN_IF_ERROR(WithContext(line.status(), fmt::format("line {}", row.number)));
    lines.push_back(*line);
    if (columns && columns->frame) {
      table.frames.push_back(*columns->frame < row.cells.size() ? row.cells[*columns->frame] : "");
    }
  }
  ASSIGN_OR_RETURN(const std::int64_t unit_ns,
                   columns && columns->time_unit_ns ? *columns->time_unit_ns : FindTimeUnit(lines));
  for (std::size_t i = 0; i < lines.size(); ++i) {
    StampedPose& stamped = table.lines.emplace_back(StampedPose{.pose = lines[i].pose});
    if (!lines[i].time) continue;
    const long double nanoseconds = *lines[i].time * unit_ns;
    if (std::abs(nanoseconds) >= 9e18L) {
      return InvalidArgument("line {}: the time {} is out of range", sheet.rows[i].number,
                             *lines[i].time);
    }
    // Seconds have passed through a double, which holds only a Unix time's microseconds.
    stamped.time = Timestamp(unit_ns == 1 ? std::llround(nanoseconds)
                                          : 1000 * std::llround(nanoseconds / 1000));
  }
  if (!columns && !matrices && sheet.width > kTumColumns) {
    table.notes.push_back(fmt::format("columns {} to {} are not used, as a pose has only {}",
                                      kTumColumns + 1, sheet.width, kTumColumns));
  }
  return table;
}

}  // namespace

absl::StatusOr<PoseTable> ParsePoseTable(std::string_view text) {
  Sheet sheet = SplitSheet(text);
  ASSIGN_OR_RETURN(const std::optional<PoseColumns> columns, FindColumns(sheet));
  if (!columns) {
    // Without a header, empty cells only line the numbers up.
    sheet.width = 0;
    for (Row& row : sheet.rows) {
      std::erase(row.cells, "");
      sheet.width = std::max(sheet.width, row.cells.size());
    }
    return ReadSheet(sheet, columns);
  }
  ASSIGN_OR_RETURN(PoseTable table, ReadSheet(sheet, columns));
  table.header_puts_w_first = columns->IsWFirst();
  table.position_unit_m = columns->position_unit_m;
  if (!columns->unused.empty()) {
    table.notes.push_back(
        fmt::format("columns that are no part of a time or a pose are not used: {}",
                    fmt::join(columns->unused, ", ")));
  }
  return table;
}

absl::StatusOr<PoseTable> ParseEurocPoses(std::string_view text) {
  return ReadSheet(SplitSheet(text),
                   PoseColumns{.time = 0, .pose = {{1, 2, 3, 5, 6, 7, 4}}, .time_unit_ns = 1});
}

}  // namespace wayfix::client
