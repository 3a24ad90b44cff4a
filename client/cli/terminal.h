#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace wayfix::client {

// `text` with its control and formatting characters spelled out, so that a name cannot move the
// cursor, change colours or reverse the rest of its line.
std::string Printable(std::string_view text);

// "1 view", "2 views".
std::string Count(std::uint64_t count, std::string_view noun);

// "3 ambiguous, 135 localized".
std::string ListCounts(const std::map<std::string, int>& counts);

// `text` made printable and filled with spaces to `width` terminal columns.
std::string PadRight(std::string_view text, std::size_t width);

// Writes a line for the user, not for a pipe: to standard error.
void Note(std::string_view text);

// Aligned columns under a header. Columns of numbers are set to the right.
class Table {
 public:
  explicit Table(std::vector<std::string> header);

  void AddRow(std::vector<std::string> cells);
  std::string ToString() const;

 private:
  std::vector<std::vector<std::string>> rows_;  // The header comes first.
};

// One self-erasing line on standard error. Silent unless that is a terminal.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Clear(); }

  // A `total` of zero means unknown.
  void Update(std::string_view label, std::uint64_t done, std::uint64_t total);
  void Clear();

 private:
  bool enabled_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace wayfix::client
