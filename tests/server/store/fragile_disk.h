#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <rocksdb/env.h>

namespace wayfix::testing {

// A file system for RocksDB that knows what has been synced, and can run out of room.
class FragileDisk : public rocksdb::EnvWrapper {
 public:
  FragileDisk() : EnvWrapper(rocksdb::Env::Default()) {}

  // Leaves in `to` what a power cut would leave of `from`.
  void CutPower(const std::filesystem::path& from, const std::filesystem::path& to) {
    const std::lock_guard lock(mutex_);
    copy(from, to, std::filesystem::copy_options::recursive);
    for (const auto& [name, bytes] : synced_bytes_) {
      const std::filesystem::path file = to / std::filesystem::path(name).lexically_relative(from);
      if (exists(file)) resize_file(file, bytes);
    }
  }

  rocksdb::Status NewWritableFile(const std::string& name,
                                  std::unique_ptr<rocksdb::WritableFile>* file,
                                  const rocksdb::EnvOptions& options) override {
    const std::lock_guard lock(mutex_);
    rocksdb::Status status = target()->NewWritableFile(name, file, options);
    if (status.ok())
      *file = std::make_unique<File>(std::move(*file), synced_bytes_[name] = 0, *this);
    return status;
  }

  rocksdb::Status ReopenWritableFile(const std::string& name,
                                     std::unique_ptr<rocksdb::WritableFile>* file,
                                     const rocksdb::EnvOptions& options) override {
    const std::lock_guard lock(mutex_);
    rocksdb::Status status = target()->ReopenWritableFile(name, file, options);
    if (status.ok()) {
      // The file counts only the bytes that are appended from now on.
      const std::uint64_t before = std::filesystem::file_size(name) - (*file)->GetFileSize();
      *file = std::make_unique<File>(std::move(*file), synced_bytes_[name], *this, before);
    }
    return status;
  }

  // These wait, so that the folder holds still while it is copied.
  rocksdb::Status DeleteFile(const std::string& name) override {
    const std::lock_guard lock(mutex_);
    return target()->DeleteFile(name);
  }
  rocksdb::Status RenameFile(const std::string& from, const std::string& to) override {
    const std::lock_guard lock(mutex_);
    return target()->RenameFile(from, to);
  }

  rocksdb::Status GetFreeSpace(const std::string& /*path*/, std::uint64_t* bytes) override {
    *bytes = free_bytes;
    return rocksdb::Status::OK();
  }

  std::atomic<std::uint64_t> free_bytes = std::uint64_t{1} << 40;
  std::atomic<bool> refuses_writes = false;  // The room runs out under the next write.

 private:
  class File : public rocksdb::WritableFileWrapper {
   public:
    File(std::unique_ptr<rocksdb::WritableFile> file, std::uint64_t& synced, FragileDisk& disk,
         std::uint64_t uncounted = 0)
        : WritableFileWrapper(file.get()),
          file_(std::move(file)),
          synced_(synced),
          disk_(disk),
          uncounted_(uncounted) {}

    rocksdb::Status Append(const rocksdb::Slice& data) override {
      if (!disk_.refuses_writes) return file_->Append(data);
      disk_.free_bytes = 0;
      return rocksdb::Status::NoSpace();
    }
    rocksdb::Status Append(const rocksdb::Slice& data,
                           const rocksdb::DataVerificationInfo&) override {
      return Append(data);
    }
    rocksdb::Status Sync() override {
      const std::lock_guard lock(disk_.mutex_);
      synced_ = uncounted_ + file_->GetFileSize();
      return rocksdb::Status::OK();
    }
    rocksdb::Status Fsync() override { return Sync(); }

   private:
    const std::unique_ptr<rocksdb::WritableFile> file_;
    std::uint64_t& synced_;
    FragileDisk& disk_;
    const std::uint64_t uncounted_;
  };

  std::mutex mutex_;
  std::map<std::string, std::uint64_t> synced_bytes_;
};

}  // namespace wayfix::testing
