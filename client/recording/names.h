// What the names of files, folders and columns say.
#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/frame.h"
#include "common/image.h"

namespace wayfix::client {

// In lower case, and parted at punctuation, digits and capitals: "leftCam_01" is left, cam and 01.
std::vector<std::string> SplitWords(std::string_view name);

inline bool IsAmong(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

enum class ImageRole {
  kUnmarked,
  kColour,
  kLeft,
  kPictures,  // Of no stated kind: "images", "cam0".
  kRight,
  kDisparity,
  kDepth,
  kAnnotation,  // Masks and the like.
};

// By preference, where a recording has several.
inline constexpr std::array<std::pair<ImageRole, RangeKind>, 3> kRangeRoles = {
    {{ImageRole::kDepth, RangeKind::kDepth},
     {ImageRole::kDisparity, RangeKind::kDisparity},
     {ImageRole::kRight, RangeKind::kRightImage}}};

// Every word must speak of images, since "left wing" and "depth lab" are places.
ImageRole RoleOfFolder(const std::filesystem::path& folder);
// Any word may: "frame-000012.depth.png".
ImageRole RoleOfFile(const std::filesystem::path& file);

// What the files of one frame have in common: the stem without the words that speak of images.
std::string FrameKey(const std::filesystem::path& file);

// The time that a file is named by: seconds with three decimals or more, or a Unix time in whole
// seconds, milliseconds, microseconds or nanoseconds.
std::optional<Timestamp> TimeInName(const std::filesystem::path& file);

}  // namespace wayfix::client
