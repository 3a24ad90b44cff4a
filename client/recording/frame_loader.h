#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include <absl/status/statusor.h>

#include "client/recording/image_file.h"
#include "client/recording/media.h"
#include "client/recording/recording.h"
#include "wayfix/v1/frame.pb.h"

namespace wayfix::client {

// Reads a recording's frames in a form that the server takes. Upright JPEG and PNG files go as they
// are, without being decoded. For one thread at a time.
class FrameLoader {
 public:
  // `recording` outlives the loader.
  explicit FrameLoader(const Recording& recording, bool with_range = true);

  // Sets the source, capture time, odometry, image and range. Never the pose, which may be ground
  // truth. A video is quickest read in order.
  absl::StatusOr<v1::Frame> Load(std::size_t index);

  // The frame's image, decoded and as it would be sent.
  absl::StatusOr<cv::Mat> LoadPixels(std::size_t index);

 private:
  // How a frame's picture was turned upright, which its range must follow.
  struct Turn {
    int orientation = kAsStored;
    cv::Size stored_size;  // Empty for a file that went as it was.
  };

  absl::StatusOr<v1::Image> LoadImage(std::size_t index, Turn& turn);
  absl::StatusOr<v1::Range> LoadRange(const std::filesystem::path& path, const Turn& turn);
  // `bytes` are those of the frame's file, and empty in a video.
  absl::StatusOr<cv::Mat> Decode(std::size_t index, std::string_view bytes, Turn& turn);
  absl::StatusOr<std::string> ReadBytes(std::size_t index) const;
  int OrientationOf(std::string_view bytes) const;
  absl::StatusOr<cv::Mat> LoadVideoFrame(int video_index);

  const Recording& recording_;
  bool with_range_;
  std::optional<Rectifier> left_;  // Both, or neither.
  std::optional<Rectifier> right_;
  std::unique_ptr<Video> video_;
  int video_index_ = -1;  // Where `video_` stands.
};

}  // namespace wayfix::client
