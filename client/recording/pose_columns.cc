#include "client/recording/pose_columns.h"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <string_view>

#include "client/recording/names.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

using Words = std::vector<std::string>;

constexpr std::array kPoseTitles = {"x", "y", "z", "qx", "qy", "qz", "qw"};
constexpr int kQx = 3;
constexpr int kQw = 6;

bool HasAny(const Words& words, std::initializer_list<std::string_view> wanted) {
  return std::ranges::any_of(words, [&](const std::string& word) { return IsAmong(word, wanted); });
}

std::optional<std::int64_t> NanosecondsIn(const std::string& unit) {
  if (IsAmong(unit, {"s", "sec", "secs", "seconds"})) return 1'000'000'000;
  if (IsAmong(unit, {"ms", "msec", "millis", "milliseconds"})) return 1'000'000;
  if (IsAmong(unit, {"us", "µs", "usec", "micros", "microseconds"})) return 1'000;
  if (IsAmong(unit, {"ns", "nsec", "nsecs", "nanos", "nanosec", "nanoseconds"})) return 1;
  return std::nullopt;
}

std::optional<double> MetresIn(const std::string& unit) {
  static const std::map<std::string, double> kUnits = {{"m", 1}, {"cm", 0.01}, {"mm", 0.001}};
  const auto found = kUnits.find(unit);
  return found == kUnits.end() ? std::nullopt : std::optional(found->second);
}

// An index into kPoseTitles.
std::optional<int> FindPosePart(Words words) {
  if (words.size() > 1 && MetresIn(words.back())) words.pop_back();
  if (words.empty()) return std::nullopt;
  // The axis may be joined to what it is an axis of: "tx", "quatw".
  const std::size_t axis = std::string_view("xyzw").find(words.back().back());
  words.back().pop_back();
  if (words.back().empty()) words.pop_back();
  if (axis == std::string_view::npos) return std::nullopt;
  if (HasAny(words, {"q", "quat", "quaternion", "orientation", "ori", "rotation", "rot"})) {
    return kQx + axis;
  }
  const bool position = words.empty() || IsAmong(words.front(), {"t", "p"}) ||
                        IsAmong(words.back(), {"pos", "position", "pose", "trans", "translation"});
  return position && axis < 3 ? std::optional<int>(axis) : std::nullopt;
}

bool IsTime(const Words& words) {
  if (words.empty() || HasAny(words, {"exposure"})) return false;
  const std::size_t without_unit = words.size() - (NanosecondsIn(words.back()) ? 1 : 0);
  return without_unit == 0 ||
         HasAny(words, {"time", "times", "timestamp", "timestamps", "stamp"}) ||
         (without_unit == 1 && IsAmong(words.front(), {"t", "ts"}));
}

bool IsFrame(const Words& words) {
  return !words.empty() && words.size() <= 2 && words.back() != "id" &&
         IsAmong(words.front(), {"frame", "file", "filename", "image"});
}

void AddTime(std::size_t column, const Words& words, PoseColumns& columns) {
  const std::optional<std::int64_t> unit_ns = NanosecondsIn(words.back());
  if (columns.time == column - 1 && columns.time_unit_ns == 1'000'000'000 &&
      IsAmong(words.back(), {"nsec", "nsecs", "nanosec", "nanos"})) {
    columns.nanoseconds = column;
  } else if (!columns.time || HasAny(words, {"header"})) {
    // ROS's exports put the time of arrival before the header's stamp.
    columns.time = column;
    columns.time_unit_ns = unit_ns;
  }
}

}  // namespace

bool IsPoseTitle(const std::string& title) {
  const Words words = SplitWords(title);
  return FindPosePart(words) || IsTime(words);
}

bool MentionsWFirst(const std::vector<std::string>& titles) {
  const auto find = [&](int part) {
    return std::ranges::find_if(
        titles, [&](const std::string& title) { return FindPosePart(SplitWords(title)) == part; });
  };
  return find(kQx) != titles.end() && find(kQw) < find(kQx);
}

absl::StatusOr<PoseColumns> ReadPoseHeader(const std::vector<std::string>& titles) {
  PoseColumns columns;
  std::map<int, std::size_t> parts;
  for (std::size_t i = 0; i < titles.size(); ++i) {
    const Words words = SplitWords(titles[i]);
    if (const std::optional<int> part = FindPosePart(words)) {
      if (!parts.emplace(*part, i).second) {
        return InvalidArgument(R"(both "{}" and "{}" could be {})", titles[parts[*part]], titles[i],
                               kPoseTitles[*part]);
      }
      if (*part < kQx)
        columns.position_unit_m = MetresIn(words.back()).value_or(columns.position_unit_m);
    } else if (IsTime(words)) {
      AddTime(i, words, columns);
    } else if (IsFrame(words) && !columns.frame) {
      columns.frame = i;
    }
  }
  if (columns.time) columns.frame.reset();
  if (!parts.empty()) columns.pose.emplace();
  for (int part = 0; columns.pose && part <= kQw; ++part) {
    if (!parts.contains(part)) {
      return InvalidArgument("the header has no {}; a pose must have x, y, z, qx, qy, qz and qw",
                             kPoseTitles[part]);
    }
    (*columns.pose)[part] = parts[part];
  }
  for (std::size_t i = 0; i < titles.size(); ++i) {
    const bool used = i == columns.time || i == columns.nanoseconds || i == columns.frame ||
                      (columns.pose && std::ranges::count(*columns.pose, i) > 0);
    if (!used && !titles[i].empty()) columns.unused.push_back(titles[i]);
  }
  return columns;
}

}  // namespace wayfix::client
