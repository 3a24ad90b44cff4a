#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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

// One HTML page that needs no other file and runs no script.
std::string RenderReport(std::string_view title, std::span<const Trial> trials,
                         const Summary& summary, std::span<const Mistake> mistakes);

// A row for each frame. Text that a spreadsheet would run as a formula gets a
// leading apostrophe.
std::string RenderCsv(std::span<const Trial> trials);

}  // namespace wayfix::client
