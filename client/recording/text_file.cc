#include "client/recording/text_file.h"

#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <optional>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "common/files.h"

namespace wayfix::client {
namespace {

// Empty if `bytes` is not UTF-8.
std::optional<std::string> Normalize(std::string_view bytes, int more_options = 0) {
  utf8proc_uint8_t* result = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(
      reinterpret_cast<const utf8proc_uint8_t*>(bytes.data()), std::ssize(bytes), &result,
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_NLF2LF |
                                     more_options));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(result, &std::free);
  if (size < 0) return std::nullopt;
  return std::string(result, result + size);
}

// Takes one cell off the front of `text`, up to one of `ends`. Empty if its quotation never ends.
// As in a spreadsheet, a quotation mark that neither opens nor ends the cell is part of its text.
std::optional<std::string> TakeCsvCell(std::string_view& text, std::string_view ends) {
  const auto take = [&](std::size_t count) {
    const std::string_view front = text.substr(0, count);
    text.remove_prefix(front.size());
    return front;
  };
  const auto is_end = [&](char letter) { return ends.find(letter) != std::string_view::npos; };
  const auto after_blanks = [&] {
    return std::ranges::find_if(
        text, [&](char letter) { return is_end(letter) || !absl::ascii_isblank(letter); });
  };
  take(after_blanks() - text.begin());
  if (!text.starts_with('"')) return std::string(take(text.find_first_of(ends)));
  take(1);
  std::string cell;
  while (true) {
    cell += take(text.find('"'));
    if (take(1).empty()) return std::nullopt;
    if (const auto next = after_blanks(); next == text.end() || is_end(*next)) break;
    cell += '"';
    if (text.starts_with('"')) take(1);
  }
  take(text.find_first_of(ends));
  return cell;
}

}  // namespace

absl::StatusOr<std::string> ReadTextFile(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  std::optional<std::string> text = Normalize(bytes);
  if (!text) {
    return InvalidArgument(R"({} is not UTF-8 text; save it as UTF-8 or "CSV UTF-8")",
                           path.string());
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text->starts_with(kByteOrderMark)) text->erase(0, kByteOrderMark.size());
  return *std::move(text);
}

std::string NameAsText(const std::string& name) {
  std::optional<std::string> text = Normalize(name);
  return text ? *std::move(text) : absl::CHexEscape(name);
}

std::string FoldCase(const std::string& text) {
  return Normalize(text, UTF8PROC_CASEFOLD).value_or(text);
}

std::vector<Row> SplitFields(std::string_view text) {
  std::vector<Row> rows;
  int number = 0;
  for (const absl::string_view line :
       absl::StrSplit(absl::string_view(text.data(), text.size()), '\n')) {
    Row row{.number = ++number,
            .cells = absl::StrSplit(line, absl::ByAnyChar(" \t,"), absl::SkipEmpty())};
    if (!row.cells.empty() && !row.cells.front().starts_with('#')) {
      rows.push_back(std::move(row));
    }
  }
  return rows;
}

absl::StatusOr<std::vector<Row>> ParseCsv(std::string_view text, char separator) {
  const std::string ends = {separator, '\n', '\r'};
  std::vector<Row> rows;
  for (int number = 1; !text.empty(); ++number) {
    Row row{.number = number};
    for (bool more = true; more;) {
      const std::optional<std::string> cell = TakeCsvCell(text, ends);
      if (!cell) return InvalidArgument("row {} opens a quotation that never ends", number);
      row.cells.emplace_back(absl::StripAsciiWhitespace(*cell));
      more = text.starts_with(separator);
      if (!text.empty()) text.remove_prefix(1);
    }
    if (!std::ranges::all_of(row.cells, &std::string::empty)) rows.push_back(std::move(row));
  }
  return rows;
}

absl::StatusOr<std::vector<double>> ParseNumbers(const Row& row, std::size_t first) {
  std::vector<double> numbers;
  for (std::size_t i = first; i < row.cells.size(); ++i) {
    double number = 0;
    if (!absl::SimpleAtod(row.cells[i], &number) || !std::isfinite(number)) {
      return InvalidArgument("line {}: \"{}\" is not a finite number", row.number, row.cells[i]);
    }
    numbers.push_back(number);
  }
  return numbers;
}

}  // namespace wayfix::client
