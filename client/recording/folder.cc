#include "client/recording/folder.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "client/recording/image_file.h"

namespace wayfix::client {

namespace fs = std::filesystem;

// Text whose plain order is the natural one: each whole number is preceded by its length.
std::string NaturalKey(std::string_view name) {
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t end = std::min(name.find_first_not_of("0123456789", at), name.size());
    if (end == at) {
      key += absl::ascii_tolower(name[at++]);
      continue;
    }
    const bool fraction = at >= 2 && name[at - 1] == '.' && absl::ascii_isdigit(name[at - 2]);
    if (!fraction) {
      at = std::min(name.find_first_not_of('0', at), end);
      key += {'0', static_cast<char>(end - at)};
    }
    key += name.substr(at, end - at);
    at = end;
  }
  return key;
}

std::vector<fs::path> ListEntries(const fs::path& folder) {
  std::vector<std::pair<std::string, std::string>> keyed_names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.'))
      keyed_names.emplace_back(NaturalKey(entry.path().stem().string()), name);
  }
  std::ranges::sort(keyed_names);
  std::vector<fs::path> entries;
  entries.reserve(keyed_names.size());
  for (const auto& [key, name] : keyed_names) entries.push_back(folder / name);
  return entries;
}

std::vector<fs::path> ListImages(const fs::path& folder) {
  std::vector<fs::path> images = ListEntries(folder);
  std::erase_if(images,
                [](const fs::path& path) { return !IsImageFile(path) || fs::is_directory(path); });
  return images;
}

fs::path FindEntry(const fs::path& folder, const char* name) {
  if (fs::exists(folder / name)) return folder / name;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (absl::EqualsIgnoreCase(entry.path().filename().string(), name)) return entry;
  }
  return {};
}

fs::path Normalized(const fs::path& path) {
  const fs::path normal = fs::absolute(path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

}  // namespace wayfix::client
