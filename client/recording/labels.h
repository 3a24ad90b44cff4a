#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "client/recording/recording.h"

namespace wayfix::client {

// Where frames get their places. With neither a table nor segments, each recording's own table
// gives them, or else its sub-folders.
struct LabelOptions {
  std::filesystem::path table;
  int segments = 0;  // Cuts each recording into this many equal stretches.
  // The stretches are named ROUTE-1 and on. Empty and "same" both mean "route", a map's first.
  std::string route;
};

// `index` counts from 0.
std::string SegmentName(const LabelOptions& options, int index);

// Sets each frame's place. Fails, naming the row, if a table's frame is missing, could be one of
// several, or is given two places.
absl::Status AssignLabels(const LabelOptions& options, std::span<Recording> recordings);

// Gives places whose names differ only in letter case one spelling: that among `known`, or else the
// first. AssignLabels does this among its recordings.
void SpellPlacesAlike(const std::vector<std::string>& known, std::span<Recording> recordings);

}  // namespace wayfix::client
