#include "client/recording/text_file.h"

#include <csv.h>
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

// Collects what libcsv's callbacks deliver.
struct CsvRows {
  static void EndCell(void* data, std::size_t size, void* self) {
    static_cast<CsvRows*>(self)->current.cells.emplace_back(
        absl::StripAsciiWhitespace({static_cast<const char*>(data), size}));
  }

  static void EndRow(int /*terminator*/, void* self) {
    auto& [rows, current] = *static_cast<CsvRows*>(self);
    Row row = std::exchange(current, {.number = current.number + 1});
    if (!std::ranges::all_of(row.cells, &std::string::empty)) {
      rows.push_back(std::move(row));
    }
  }

  std::vector<Row> rows;
  Row current{.number = 1};
};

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
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  csv_set_delim(&parser, separator);
  CsvRows collected;
  csv_parse(&parser, text.data(), text.size(), &CsvRows::EndCell, &CsvRows::EndRow, &collected);
  csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  const bool closed = csv_fini(&parser, &CsvRows::EndCell, &CsvRows::EndRow, &collected) == 0;
  csv_free(&parser);
  if (!closed) {
    return InvalidArgument("row {} opens a quotation that never ends", collected.current.number);
  }
  return std::move(collected.rows);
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
