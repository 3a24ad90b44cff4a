#include "server/store/data_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include <absl/strings/numbers.h>

#include "common/files.h"
#include "common/status.h"

namespace wayfix {
namespace {

constexpr const char* kFormatFile = "FORMAT";

}  // namespace

DataFolder::DataFolder(std::filesystem::path path, int descriptor)
    : path_(std::move(path)), descriptor_(descriptor) {}

DataFolder::~DataFolder() { close(descriptor_); }

absl::StatusOr<std::unique_ptr<DataFolder>> DataFolder::Claim(const std::filesystem::path& path,
                                                              bool create) {
  std::error_code error;
  if (create && std::filesystem::create_directories(path, error)) {
    // Views are pictures of someone's premises.
    std::filesystem::permissions(path, std::filesystem::perms::owner_all, error);
  }
  const int descriptor = error ? -1 : open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) {
    if (!error) error.assign(errno, std::generic_category());
    return FailedPrecondition("cannot use the data folder {}: {}", path.string(), error.message());
  }
  std::unique_ptr<DataFolder> folder(new DataFolder(path, descriptor));
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
    return FailedPrecondition("the data folder {} is in use by another wayfix-server",
                              path.string());
  }
  RETURN_IF_ERROR(folder->CheckFormat());
  if (folder->is_new() && !create) {
    return FailedPrecondition("{} is not a Wayfix data folder", path.string());
  }
  return folder;
}

absl::Status DataFolder::CheckFormat() {
  const std::filesystem::path file = path_ / kFormatFile;
  const absl::StatusOr<std::string> text = ReadFile(file);
  if (absl::IsNotFound(text.status())) return absl::OkStatus();
  RETURN_IF_ERROR(text.status());
  int format = 0;
  if (!absl::SimpleAtoi(*text, &format) || format < 1) {
    return DataLoss("{} does not hold a format number", file.string());
  }
  if (format > kStorageFormat) {
    return FailedPrecondition(
        "the data folder {} has format {}, and this release reads up to {}; use a newer release",
        path_.string(), format, kStorageFormat);
  }
  format_ = format;
  return absl::OkStatus();
}

absl::Status DataFolder::RecordFormat() {
  if (format_ == kStorageFormat) return absl::OkStatus();
  RETURN_IF_ERROR(
      WriteFile(path_ / kFormatFile, fmt::format("{}\n", kStorageFormat), {.sync = true}));
  format_ = kStorageFormat;
  return absl::OkStatus();
}

}  // namespace wayfix
