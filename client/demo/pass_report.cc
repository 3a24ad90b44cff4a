#include "client/demo/pass_report.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/cli/terminal.h"
#include "common/median.h"

namespace wayfix::client {
namespace {

constexpr size_t kMaxRows = 16;

// "lobby x 17, corridor-1 x 2", the commonest first.
std::string TallyAnswers(std::span<const v1::Result> results) {
  std::map<std::string, int> counts;
  for (const v1::Result& result : results) ++counts[Answer(result)];
  std::multimap<int, std::string, std::greater<>> ranking;
  for (const auto& [answer, count] : counts) ranking.emplace(count, answer);
  std::vector<std::string> parts;
  for (const auto& [count, answer] : ranking) {
    parts.push_back(counts.size() == 1 ? answer : fmt::format("{} x {}", answer, count));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

size_t CountEvents(std::span<const v1::Result> results, v1::LandmarkReport::Event event) {
  size_t count = 0;
  for (const v1::Result& result : results) {
    count += std::ranges::count(result.landmarks(), event, &v1::LandmarkReport::event);
  }
  return count;
}

std::string PlacesLine(const Recording& recording, std::span<const v1::Result> results) {
  size_t localized = 0;
  size_t labelled = 0;
  size_t right = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].status() != v1::STATUS_LOCALIZED) continue;
    ++localized;
    labelled += recording.frames[i].place.empty() ? 0 : 1;
    right += recording.frames[i].place == results[i].place() ? 1 : 0;
  }
  return fmt::format("  Places     {} of {} localized{}\n", localized,
                     Count(results.size(), "frame"),
                     labelled == 0 ? "" : fmt::format(", {} in the labelled place", right));
}

std::string PosesLine(const Recording& recording, std::span<const v1::Result> results) {
  size_t posed = 0;
  std::vector<double> errors_m;
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i].has_pose()) continue;
    ++posed;
    if (const std::optional<Rigid3>& truth = recording.frames[i].map_from_camera) {
      const v1::Vector3& at = results[i].pose().position();
      errors_m.push_back(cv::norm(truth->translation - cv::Vec3d(at.x(), at.y(), at.z())));
    }
  }
  if (posed == 0) return "";
  return fmt::format(
      "  Poses      {} verified{}\n", posed,
      errors_m.empty() ? "" : fmt::format(", median error {:.1f} cm", 100 * Median(errors_m)));
}

}  // namespace

std::string Answer(const v1::Result& result) {
  if (result.status() == v1::STATUS_LOCALIZED) return result.place();
  return absl::AsciiStrToLower(
      absl::StrReplaceAll(v1::Status_Name(result.status()), {{"STATUS_", ""}, {"_", " "}}));
}

std::string DescribeStretches(const Recording& recording, std::span<const v1::Result> results) {
  const bool labelled = std::ranges::any_of(
      recording.frames, [](const RecordedFrame& frame) { return !frame.place.empty(); });
  const auto key = [&](size_t i) {
    return labelled ? recording.frames[i].place : Answer(results[i]);
  };
  std::vector<std::string> header = {"FROM", "FRAMES", "ANSWER", "SIGHTINGS", "ADDED"};
  if (labelled) header.insert(header.begin() + 2, "LABEL");
  Table table(header);
  size_t start = 0;
  for (size_t rows = 0; rows < kMaxRows && start < results.size(); ++rows) {
    size_t end = start + 1;
    while (end < results.size() && key(end) == key(start)) ++end;
    const auto stretch = results.subspan(start, end - start);
    std::vector<std::string> cells = {
        recording.frames[start].name, std::to_string(stretch.size()), TallyAnswers(stretch),
        std::to_string(CountEvents(stretch, v1::LandmarkReport::EVENT_RECOGNIZED)),
        std::to_string(CountEvents(stretch, v1::LandmarkReport::EVENT_ADDED))};
    if (labelled) cells.insert(cells.begin() + 2, key(start));
    table.AddRow(cells);
    start = end;
  }
  const size_t left = results.size() - start;
  return table.ToString() + (left == 0 ? "" : fmt::format("and {} more\n", Count(left, "frame")));
}

std::string DescribeTotals(const Recording& recording, std::span<const v1::Result> results) {
  std::vector<double> times_ms;
  std::vector<const v1::Result*> bad;
  for (const v1::Result& result : results) {
    times_ms.push_back(result.timing().total_ms() - result.timing().queue_ms());
    if (result.status() == v1::STATUS_BAD_FRAME) bad.push_back(&result);
  }
  std::string text =
      PlacesLine(recording, results) +
      fmt::format("  Landmarks  {}\n", DescribeLandmarks(results)) + PosesLine(recording, results) +
      fmt::format("  Time       {:.1f} ms a frame in the server (median)\n", Median(times_ms));
  if (!bad.empty()) {
    text += fmt::format("  Unusable   {}, such as {}: {}\n", Count(bad.size(), "frame"),
                        Printable(bad[0]->source()), Printable(bad[0]->reason()));
  }
  return text;
}

std::string DescribeLandmarks(std::span<const v1::Result> results) {
  std::set<uint64_t> recognized;
  for (const v1::Result& result : results) {
    for (const v1::LandmarkReport& landmark : result.landmarks()) {
      if (landmark.event() == v1::LandmarkReport::EVENT_RECOGNIZED)
        recognized.insert(landmark.id());
    }
  }
  return fmt::format("{} added, {} of {}", CountEvents(results, v1::LandmarkReport::EVENT_ADDED),
                     Count(CountEvents(results, v1::LandmarkReport::EVENT_RECOGNIZED), "sighting"),
                     Count(recognized.size(), "landmark"));
}

}  // namespace wayfix::client
