#include "client/recording/label_table.h"

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "client/recording/text_file.h"

namespace wayfix::client {
namespace {

struct Columns {
  std::size_t first = 0;
  std::optional<std::size_t> last;
  std::size_t place = 0;
  std::size_t count = 0;
};

// Earlier `titles` win over later ones.
std::optional<std::size_t> FindColumn(const Row& header,
                                      std::initializer_list<const char*> titles) {
  for (const char* title : titles) {
    for (std::size_t i = 0; i < header.cells.size(); ++i) {
      if (absl::EqualsIgnoreCase(header.cells[i], title)) return i;
    }
  }
  return std::nullopt;
}

std::optional<Columns> ReadHeader(const Row& row) {
  const auto place = FindColumn(row, {"place", "label", "room"});
  const auto frame = FindColumn(row, {"frame", "frames", "file", "filename", "image"});
  const auto first = FindColumn(row, {"first", "from", "start"});
  const auto last = FindColumn(row, {"last", "to", "end"});
  if (!place) return std::nullopt;
  const std::size_t count = row.cells.size();
  if (frame) return Columns{.first = *frame, .place = *place, .count = count};
  if (!first || !last) return std::nullopt;
  return Columns{.first = *first, .last = last, .place = *place, .count = count};
}

std::vector<std::string> FindUnusedTitles(const Row& header, const Columns& columns) {
  std::vector<std::string> titles;
  for (std::size_t i = 0; i < header.cells.size(); ++i) {
    const bool used = i == columns.first || i == columns.last || i == columns.place;
    if (!used && !header.cells[i].empty()) titles.push_back(header.cells[i]);
  }
  return titles;
}

absl::StatusOr<Label> ReadLabel(Row row, const Columns& columns) {
  const auto fault = [&](std::string_view what) {
    return InvalidArgument("row {} {}", row.number, what);
  };
  while (row.cells.back().empty()) row.cells.pop_back();
  if (row.cells.size() > columns.count) {
    return fault(
        "has more cells than the header; put quotes around a name that holds "
        "the separator");
  }
  row.cells.resize(columns.count);
  Label label{.row = row.number,
              .first = row.cells[columns.first],
              .last = columns.last ? row.cells[*columns.last] : "",
              .place = row.cells[columns.place]};
  if (label.first.empty() && !label.place.empty()) {
    return fault("names a place but no frame");
  }
  if (std::ranges::any_of(label.place, absl::ascii_iscntrl)) {
    return fault("has a line break or other control character in its place");
  }
  return label;
}

absl::StatusOr<LabelTable> ReadLabels(std::span<const Row> rows, const Columns& columns) {
  std::vector<Label> labels;
  for (const Row& row : rows) {
    absl::StatusOr<Label> label = ReadLabel(row, columns);
    if (!label.ok()) return label.status();
    if (!label->place.empty()) labels.push_back(*std::move(label));
  }
  if (labels.empty()) {
    return InvalidArgument("no row gives a frame a place");
  }
  return LabelTable{.labels = std::move(labels)};
}

}  // namespace

absl::StatusOr<LabelTable> ParseLabelTable(std::string_view text) {
  absl::Status failure =
      InvalidArgument(R"(no header row; it should read "frame,place" or "first,last,place")");
  // The separator is the one that reveals a header.
  for (const char separator : {',', ';', '\t'}) {
    const absl::StatusOr<std::vector<Row>> rows = ParseCsv(text, separator);
    if (!rows.ok()) {
      failure = rows.status();
      continue;
    }
    for (auto row = rows->begin(); row != rows->end(); ++row) {
      if (const std::optional<Columns> columns = ReadHeader(*row)) {
        ASSIGN_OR_RETURN(LabelTable table, ReadLabels({row + 1, rows->end()}, *columns));
        table.unused_columns = FindUnusedTitles(*row, *columns);
        return table;
      }
    }
  }
  return failure;
}

absl::StatusOr<LabelTable> ParsePlaceList(std::string_view text) {
  return ReadLabels(SplitFields(text), {.first = 0, .place = 1, .count = 2});
}

}  // namespace wayfix::client
