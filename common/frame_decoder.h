#pragma once

#include <cstdint>

#include "common/frame.h"
#include "common/image.h"

namespace wayfix {

// What the stages ahead will read, so that nothing else is paid for.
struct FrameNeeds {
  bool color = true;
  bool range = true;
  // A JPEG is decoded at a half, quarter or eighth of its size if this many pixels are left.
  int min_pixels = kMaxFramePixels;
};

// Turns one camera's data into frames. Keeps the undistortion table from frame to frame, so use
// one for each camera, and from one thread at a time.
class FrameDecoder {
 public:
  // The calibration, if any, has been validated.
  explicit FrameDecoder(Camera camera = {}, std::int64_t max_pixels = kDefaultMaxImagePixels);

  // InvalidArgument or ResourceExhausted names the cause.
  absl::StatusOr<Frame> Decode(const FrameData& data, const FrameNeeds& needs = {});

  // A box in the frame decoded last, in the pixels of the image as it was sent.
  cv::Rect2f ToSentPixels(const cv::Rect2f& box) const;

 private:
  absl::Status CheckCalibrationFits(cv::Size sent_size) const;
  void Undistort(Frame& frame);

  Camera camera_;
  std::int64_t max_pixels_;
  cv::Size sent_size_;
  cv::Size frame_size_;
  cv::Mat2f distorted_from_ideal_;  // Empty for a lens without distortion.
};

// Decodes a JPEG or PNG of a camera about which nothing is known.
absl::StatusOr<Frame> DecodeFrame(std::string file_bytes, const FrameNeeds& needs = {});

}  // namespace wayfix
