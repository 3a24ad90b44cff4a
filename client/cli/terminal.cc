#include "client/cli/terminal.h"

#include <unistd.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

namespace wayfix::client {
namespace {

// Removes the first character of `text` and returns it, or -1 for a stray byte.
utf8proc_int32_t TakeCharacter(std::string_view& text) {
  utf8proc_int32_t character = -1;
  const utf8proc_ssize_t size = utf8proc_iterate(
      reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &character);
  text.remove_prefix(std::max<utf8proc_ssize_t>(size, 1));
  return character;
}

std::size_t Width(std::string_view printable) {
  std::size_t width = 0;
  while (!printable.empty()) {
    width += utf8proc_charwidth(TakeCharacter(printable));
  }
  return width;
}

// Invisible characters that reorder or break a line, or make two names look the same. Joiners and
// tags are not among them: Persian, the Indic scripts and emoji are spelled with those.
bool IsHiddenFormatting(utf8proc_int32_t character) {
  const bool joiner = character == 0x200C || character == 0x200D;
  const bool tag = character >= 0xE0020 && character <= 0xE007F;
  const utf8proc_category_t category = utf8proc_category(character);
  return category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP ||
         (category == UTF8PROC_CATEGORY_CF && !joiner && !tag);
}

bool IsNumberOrBlank(std::string_view cell) {
  return cell.find_first_not_of("0123456789.%- ") == std::string_view::npos;
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    const std::string_view before = text;
    const utf8proc_int32_t character = TakeCharacter(text);
    if (character < 0) {
      printable += "\uFFFD";
    } else if (utf8proc_category(character) == UTF8PROC_CATEGORY_CC) {
      printable += fmt::format("\\x{:02x}", character);
    } else if (IsHiddenFormatting(character)) {
      printable += fmt::format("\\u{:04x}", character);
    } else {
      printable += before.substr(0, before.size() - text.size());
    }
  }
  return printable;
}

std::string Count(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string ListCounts(const std::map<std::string, int>& counts) {
  std::string list;
  for (const auto& [name, count] : counts) {
    list += fmt::format("{}{} {}", list.empty() ? "" : ", ", count, name);
  }
  return list;
}

std::string PadRight(std::string_view text, std::size_t width) {
  const std::string printable = Printable(text);
  return printable + std::string(width - std::min(width, Width(printable)), ' ');
}

void Note(std::string_view text) { fmt::print(stderr, "{}\n", Printable(text)); }

Table::Table(std::vector<std::string> header) { AddRow(std::move(header)); }

void Table::AddRow(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = Printable(cell);
  if (!rows_.empty()) cells.resize(rows_.front().size());
  rows_.push_back(std::move(cells));
}

std::string Table::ToString() const {
  std::vector<std::string> lines(rows_.size());
  for (std::size_t column = 0; column < rows_.front().size(); ++column) {
    std::size_t width = 0;
    bool numbers = true;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      width = std::max(width, Width(rows_[i][column]));
      numbers = numbers && (i == 0 || IsNumberOrBlank(rows_[i][column]));
    }
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const std::string& cell = rows_[i][column];
      const std::string fill(width - Width(cell), ' ');
      lines[i] += numbers ? fill + cell : cell + fill;
      lines[i] += "  ";
    }
  }
  std::string text;
  for (std::string& line : lines) {
    absl::StripTrailingAsciiWhitespace(&line);
    text += line + '\n';
  }
  return text;
}

ProgressBar::ProgressBar() : enabled_(isatty(STDERR_FILENO) == 1) {}

void ProgressBar::Update(std::string_view label, std::uint64_t done, std::uint64_t total) {
  const auto now = std::chrono::steady_clock::now();
  if (!enabled_ || now < next_draw_) return;
  next_draw_ = now + std::chrono::milliseconds(80);
  drawn_ = true;
  std::string line = PadRight(label, 24);
  if (total > 0) {
    constexpr std::uint64_t kWidth = 30;
    const std::uint64_t filled = kWidth * std::min(done, total) / total;
    line += fmt::format(" [{:=<{}}{:{}}] {:3}%", "", filled, "", kWidth - filled,
                        100 * std::min(done, total) / total);
  } else if (done > 0) {
    line += fmt::format(" {}", done);
  }
  fmt::print(stderr, "\r{}\x1b[K", line);
}

void ProgressBar::Clear() {
  if (std::exchange(drawn_, false)) std::fputs("\r\x1b[K", stderr);
  next_draw_ = {};
}

}  // namespace wayfix::client
