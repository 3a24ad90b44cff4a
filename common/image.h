// Images and range as robots send them.
#pragma once

#include <optional>
#include <string>

#include "common/image_codec.h"

namespace wayfix {

struct ImageData {
  // "jpeg", "png", or the ROS name of a raw encoding, such as "bgr8" or "16UC1".
  std::string encoding;
  std::string bytes;
  // The rest describes raw images only.
  int width = 0;
  int height = 0;
  int stride = 0;  // Bytes from row to row; 0 for packed rows.
  bool big_endian = false;
};

enum class RangeKind { kDepth, kDisparity, kRightImage };

struct RangeData {
  RangeKind kind = RangeKind::kDepth;
  ImageData image;
  double unit = 0;  // Metres (depth) or pixels (disparity) for each count.
};

// What one camera captured at one moment.
struct FrameData {
  ImageData image;
  std::optional<RangeData> range;
};

// One or three (BGR) channels, in the source's depth.
absl::StatusOr<DecodedImage> DecodeImage(const ImageData& image, const DecodeOptions& options);

// The most memory that DecodeImage takes, found without decoding.
std::size_t BytesToDecode(const ImageData& image, std::int64_t max_pixels);

}  // namespace wayfix
