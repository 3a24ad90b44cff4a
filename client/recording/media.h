// OpenCV's image and video codecs pull in over a hundred libraries, which cost more CPU to load
// than the client spends on hundreds of frames. So they live in a module that is loaded on first
// use.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

namespace wayfix::client {

class Video {
 public:
  virtual ~Video() = default;

  // Moves to the next frame; the first call, to the first. False at the end.
  virtual bool Advance() = 0;
  virtual double Seconds() const = 0;
  // The current frame as BGR, upright. Empty if it is damaged.
  virtual cv::Mat Picture() = 0;
};

// What the module exports.
struct Media {
  // Keeps depth and channels. Empty if the bytes cannot be decoded.
  cv::Mat (*decode_image)(std::string_view bytes);
  // Null if the file cannot be opened as a video.
  std::unique_ptr<Video> (*open_video)(const std::filesystem::path& path);
};

// Finds the module in lib/wayfix, beside the running program's bin.
absl::StatusOr<const Media*> LoadMedia();

}  // namespace wayfix::client
