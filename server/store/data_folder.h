#pragma once

#include <filesystem>
#include <memory>

#include <absl/status/statusor.h>

namespace wayfix {

// The format of views, topology and landmarks, in a data folder and in an archive.
inline constexpr int kStorageFormat = 1;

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
  bool is_new() const { return is_new_; }
  absl::Status RecordFormat() const;

 private:
  DataFolder(std::filesystem::path path, int descriptor);
  absl::Status CheckFormat();

  std::filesystem::path path_;
  int descriptor_;
  bool is_new_ = false;
};

}  // namespace wayfix
