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

// Both give only the figures that the frames give evidence for. The headlines are what a robot
// gets: fixes and poses. The details say how recognition fared on the way.
std::vector<Figure> DescribeHeadlines(const Summary& summary);
std::vector<Figure> DescribeDetails(const Summary& summary);

// Everything in `summary`, on one line.
std::string SummaryToJson(const Summary& summary);

}  // namespace wayfix::client
