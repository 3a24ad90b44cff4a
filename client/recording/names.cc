#include "client/recording/names.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "client/recording/trajectory.h"

namespace wayfix::client {
namespace {

using enum ImageRole;

// Empty for a word that says nothing of images. Unmarked ones only go with others.
std::optional<ImageRole> RoleOfWord(const std::string& word) {
  static const std::map<ImageRole, std::set<std::string>> kWords = {
      {kUnmarked, {"aligned", "map", "maps", "registered", "to"}},
      {kColour, {"bgr", "color", "colors", "colour", "rgb"}},
      {kLeft, {"left"}},
      {kPictures,
       {"cam",    "camera",   "data", "dcim",  "frame", "frames",    "gray",       "grey", "image",
        "images", "img",      "imgs", "infra", "ir",    "jpeg",      "jpg",        "mono", "photos",
        "pics",   "pictures", "png",  "raw",   "rect",  "rectified", "undistorted"}},
      {kRight, {"right"}},
      {kDisparity, {"disp", "disparities", "disparity"}},
      {kDepth, {"depth", "depthmap", "depthmaps", "depths"}},
      {kAnnotation, {"confidence", "mask", "masks", "segmentation", "semantic", "thumbnails"}}};
  for (const auto& [role, words] : kWords) {
    if (words.contains(word)) return role;
  }
  return std::nullopt;
}

// Calls `visit` with the role of each word, but not that of "color" in "depth_to_color".
template <typename Visit>
void ForEachRole(const std::vector<std::string>& words, const Visit& visit) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::optional<ImageRole> role = RoleOfWord(words[i]);
    if (role && (i == 0 || words[i - 1] != "to")) visit(*role);
  }
}

}  // namespace

std::vector<std::string> SplitWords(std::string_view name) {
  // Bytes beyond ASCII are letters of other alphabets.
  const auto in_word = [](unsigned char byte) { return absl::ascii_isalnum(byte) || byte > 127; };
  std::vector<std::string> words;
  char last = ' ';
  for (const char next : name) {
    if (in_word(next)) {
      if (!in_word(last) || absl::ascii_isdigit(last) != absl::ascii_isdigit(next) ||
          (absl::ascii_islower(last) && absl::ascii_isupper(next))) {
        words.emplace_back();
      }
      words.back() += absl::ascii_tolower(next);
    }
    last = next;
  }
  return words;
}

ImageRole RoleOfFolder(const std::filesystem::path& folder) {
  const std::vector<std::string> words = SplitWords(folder.filename().string());
  const auto is_foreign = [](const std::string& word) {
    return !absl::ascii_isdigit(word.front()) && !RoleOfWord(word);
  };
  if (std::ranges::any_of(words, is_foreign)) return kUnmarked;
  std::set<ImageRole> roles;
  ForEachRole(words, [&](ImageRole role) { roles.insert(role); });
  for (const ImageRole role :
       {kAnnotation, kDepth, kDisparity, kRight, kLeft, kColour, kPictures}) {
    if (roles.contains(role)) return role;
  }
  return kUnmarked;
}

ImageRole RoleOfFile(const std::filesystem::path& file) {
  // The last word counts, since a run's name comes first: "depth_test_12_color".
  ImageRole content = kUnmarked;
  ImageRole side = kUnmarked;
  ForEachRole(SplitWords(file.stem().string()), [&](ImageRole role) {
    if (role == kLeft || role == kRight) {
      side = role;
    } else if (role != kUnmarked && role != kPictures) {
      content = role;
    }
  });
  return side != kUnmarked && (content == kUnmarked || content == kColour) ? side : content;
}

std::string FrameKey(const std::filesystem::path& file) {
  std::string key;
  for (const std::string& word : SplitWords(file.stem().string())) {
    if (!RoleOfWord(word) && word != "d") key += word + ' ';
  }
  return key;
}

std::optional<Timestamp> TimeInName(const std::filesystem::path& file) {
  constexpr const char* kDigits = "0123456789";
  const std::string stem = file.stem();
  const std::size_t first = stem.find_first_of(kDigits);
  if (first == std::string::npos) return std::nullopt;
  const std::string number = stem.substr(first, stem.find_last_of(kDigits) + 1 - first);
  if (const std::size_t point = number.find('.'); point != std::string::npos) {
    const absl::StatusOr<Timestamp> time = ParseSeconds(number);
    return time.ok() && number.size() - point > 3 ? std::optional(*time) : std::nullopt;
  }
  // Unix times begin with a 1 from 2001 to 2033, and dates such as 2024010112 do not.
  constexpr std::size_t kDigitsOfSeconds = 10;
  constexpr std::size_t kDigitsOfNanoseconds = 19;
  std::int64_t nanoseconds = 0;
  if (number.front() != '1' || number.size() < kDigitsOfSeconds ||
      number.size() > kDigitsOfNanoseconds || (kDigitsOfNanoseconds - number.size()) % 3 != 0 ||
      !absl::SimpleAtoi(number + std::string(kDigitsOfNanoseconds - number.size(), '0'),
                        &nanoseconds)) {
    return std::nullopt;
  }
  return Timestamp(nanoseconds);
}

}  // namespace wayfix::client
