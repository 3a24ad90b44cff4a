#pragma once

#include <string>
#include <vector>

#include "client/eval/summary.h"

namespace wayfix::client {

// One line of a summary, worded for a reader.
struct Figure {
  std::string name;
  std::string value;
  std::string detail;
};

// The figures that the frames give evidence for.
std::vector<Figure> DescribeFigures(const Summary& summary);

// Everything in `summary`, on one line.
std::string SummaryToJson(const Summary& summary);

}  // namespace wayfix::client
