#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/eval/plan_chart.h"
#include "client/eval/summary.h"
#include "client/eval/trial.h"

namespace wayfix::client {

// A wrong answer: the frame, and the view that it was taken for. Either picture
// may be empty.
struct Mistake {
  Trial trial;
  std::string frame_jpeg;
  std::string view_jpeg;
};

// Indices of up to `limit` wrong answers: fixes before guesses, then the surest
// first.
std::vector<std::size_t> FindWorstMistakes(std::span<const Trial> trials, std::size_t limit);

// The report shows this many of the summary's groups of failures, and counts the rest.
inline constexpr std::size_t kMostGroupsShown = 12;

struct ReportPictures {
  std::vector<Mistake> mistakes;
  // A frame of each group of failures, in their order. Any may be empty or missing.
  std::vector<std::string> failure_jpegs;
};

// One HTML page that needs no other file and runs no script.
std::string RenderReport(std::string_view title, std::span<const Trial> trials,
                         const Summary& summary, const PlanChart& plan,
                         const ReportPictures& pictures);

// A row for each frame. Text that a spreadsheet would run as a formula gets a
// leading apostrophe.
std::string RenderCsv(std::span<const Trial> trials);

}  // namespace wayfix::client
