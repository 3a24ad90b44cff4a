#pragma once

#include <filesystem>
#include <memory>

#include <absl/status/statusor.h>

namespace wayfix {

// The format of views, topology and landmarks, in a data folder, an archive and a cluster. Records
// of format 1 are read as they stand, but a release that knows only those would drop what 2 adds.
inline constexpr int kStorageFormat = 2;

// Sole use of a data folder, for as long as this object lives.
class DataFolder {
 public:
  // FailedPrecondition, with nothing touched, if the folder is in use or has a newer format.
  static absl::StatusOr<std::unique_ptr<DataFolder>> Claim(const std::filesystem::path& path,
                                                           bool create);

  DataFolder(const DataFolder&) = delete;
  DataFolder& operator=(const DataFolder&) = delete;
  ~DataFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path database() const { return path_ / "rocksdb"; }

  // A new folder gets its format once its database exists, so that a database which goes missing
  // later is an error and not an empty server.
  bool is_new() const { return format_ == 0; }
  // Marks a new or older folder with kStorageFormat. Must come before the first write.
  absl::Status RecordFormat();

 private:
  DataFolder(std::filesystem::path path, int descriptor);
  absl::Status CheckFormat();

  std::filesystem::path path_;
  int descriptor_;
  int format_ = 0;
};

}  // namespace wayfix
