// Listing folders. These throw std::filesystem::filesystem_error, which OpenRecording catches.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace wayfix::client {

// Sorts names in natural order: "img2" before "IMG10". Digits after a number's decimal point are a
// fraction, since frames are often named by time.
std::string NaturalKey(std::string_view name);

// Without hidden entries, and in natural order.
std::vector<std::filesystem::path> ListEntries(const std::filesystem::path& folder);
std::vector<std::filesystem::path> ListImages(const std::filesystem::path& folder);

// The entry called `name` in any letter case; empty if there is none.
std::filesystem::path FindEntry(const std::filesystem::path& folder, const char* name);

// Absolute, and without "." or a closing slash, so that the last part is a name.
std::filesystem::path Normalized(const std::filesystem::path& path);

}  // namespace wayfix::client
