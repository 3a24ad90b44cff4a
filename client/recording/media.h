// Image and video codecs pull in over a hundred libraries, which cost more CPU to load than the
// client spends on hundreds of frames. So they live in a module that is loaded on first use.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

namespace wayfix::client {

class Video {
 public:
  virtual ~Video() = default;

  // Moves to the next frame; the first call, to the first. False at the end, and at a fault.
  virtual bool Advance() = 0;
  // Why Advance gave false. Empty at the end of a whole video.
  virtual std::string Fault() const = 0;
  // How many packets so far were too damaged to give a frame.
  virtual int LostPackets() const = 0;

  // Since the start. Empty in a stream without a clock.
  virtual std::optional<double> Seconds() const = 0;
  // The current frame as BGR, as it is stored. Empty if it is damaged.
  virtual cv::Mat Picture() = 0;
  // How players turn the pictures, by EXIF's numbers.
  virtual int Orientation() const = 0;
};

// What the module exports.
struct Media {
  // Keeps depth and channels. Empty if the bytes cannot be decoded.
  cv::Mat (*decode_image)(std::string_view bytes);
  // The primary image as BGR, upright. Empty if it cannot be decoded or has too many pixels.
  cv::Mat (*decode_heif)(std::string_view bytes, std::int64_t max_pixels);
  // The primary image's EXIF data from its TIFF header on. Empty if it has none.
  std::string (*find_heif_exif)(std::string_view bytes);
  // Never null. A file that cannot be opened as a video has no frames, and a fault.
  std::unique_ptr<Video> (*open_video)(const std::filesystem::path& path);
};

// Finds the module in lib/wayfix, beside the running program's bin.
absl::StatusOr<const Media*> LoadMedia();

}  // namespace wayfix::client
