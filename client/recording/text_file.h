#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "common/status.h"

namespace wayfix::client {

// A row that is not blank. Cells have no surrounding spaces.
struct Row {
  int number = 0;  // From 1, as an editor or a spreadsheet shows it.
  std::vector<std::string> cells;
};

// Reads UTF-8 and returns it in composed form (NFC), with "\n" line ends and no
// byte-order mark.
absl::StatusOr<std::string> ReadTextFile(const std::filesystem::path& path);

// A file name as text: NFC, with bytes that are not UTF-8 spelled "\xNN".
std::string NameAsText(const std::string& name);

// For comparing names in any letter case, in any alphabet.
std::string FoldCase(const std::string& text);

// Splits each line at spaces, tabs and commas. Lines that start with '#' are
// comments.
std::vector<Row> SplitFields(std::string_view text);

// Parses RFC 4180 CSV. Fails on a quotation that is never closed.
absl::StatusOr<std::vector<Row>> ParseCsv(std::string_view text, char separator);

// The cells of `row` from `first` on, each of which must be a finite number.
absl::StatusOr<std::vector<double>> ParseNumbers(const Row& row, std::size_t first = 0);

// Reads a text file and hands it to `parse`, whose errors then name the file.
template <typename Parse>
auto ParseFile(const std::filesystem::path& path, const Parse& parse) -> decltype(parse("")) {
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  auto parsed = parse(text);
  RETURN_IF_ERROR(WithContext(parsed.status(), path.string()));
  return parsed;
}

}  // namespace wayfix::client
