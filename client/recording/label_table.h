#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

namespace wayfix::client {

// The frames from `first` to `last`, both included, show `place`.
struct Label {
  int row = 0;
  std::string first;
  std::string last;  // Empty if the row has one cell for its frames.
  std::string place;
};

struct LabelTable {
  std::vector<Label> labels;
  std::vector<std::string> unused_columns;  // Their titles.
};

// Parses a table with the columns "frame" and "place", or "first", "last" and
// "place", as spreadsheets save one: separated by commas, semicolons or tabs,
// with columns in any order and letter case, and anything above the header.
// Rows whose place is empty label nothing.
absl::StatusOr<LabelTable> ParseLabelTable(std::string_view text);

// Parses COLD's places.lst: lines of "frame place".
absl::StatusOr<LabelTable> ParsePlaceList(std::string_view text);

}  // namespace wayfix::client
