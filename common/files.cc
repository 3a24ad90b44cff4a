#include "common/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

#include <fmt/core.h>

namespace wayfix {
namespace {

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

absl::Status SystemError(std::string_view verb, const std::filesystem::path& path) {
  const int error = errno;
  return absl::ErrnoToStatus(error, fmt::format("cannot {} {}", verb, path.string()));
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) return SystemError("read", path);
  std::string content;
  std::array<char, 1 << 16> block;
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    content.append(block.data(), count);
  }
  if (std::ferror(file.get()) != 0) return SystemError("read", path);
  return content;
}

absl::Status WriteFile(const std::filesystem::path& path, std::string_view content,
                       const WriteFileOptions& options) {
  const std::string partial = fmt::format("{}.{}.partial", path.string(), gettid());
  const int descriptor =
      open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, options.secret ? 0600 : 0666);
  if (descriptor < 0) return SystemError("write", path);
  const File file(fdopen(descriptor, "wb"));
  if (std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
      std::fflush(file.get()) == 0 && (!options.sync || fsync(descriptor) == 0) &&
      std::rename(partial.c_str(), path.c_str()) == 0) {
    return absl::OkStatus();
  }
  absl::Status failure = SystemError("write", path);
  std::remove(partial.c_str());
  return failure;
}

}  // namespace wayfix
