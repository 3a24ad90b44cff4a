#include "common/image.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include <absl/strings/match.h>
#include <opencv2/imgproc.hpp>

#include "common/status.h"

namespace wayfix {
namespace {

constexpr int kAsItIs = -1;

struct RawEncoding {
  const char* name;
  int type;
  int to_bgr;
  int to_grey;
  int width_multiple = 1;
  int height_multiple = 1;
  bool chroma_plane = false;  // Half as many rows again follow the brightness.
};

// OpenCV names a Bayer pattern by its second row and column, ROS by its first.
constexpr std::array kRawEncodings = std::to_array<RawEncoding>({
    {"mono8", CV_8UC1, kAsItIs, kAsItIs},
    {"8UC1", CV_8UC1, kAsItIs, kAsItIs},
    {"mono16", CV_16UC1, kAsItIs, kAsItIs},
    {"16UC1", CV_16UC1, kAsItIs, kAsItIs},
    {"16SC1", CV_16SC1, kAsItIs, kAsItIs},
    {"32FC1", CV_32FC1, kAsItIs, kAsItIs},
    {"bgr8", CV_8UC3, kAsItIs, cv::COLOR_BGR2GRAY},
    {"8UC3", CV_8UC3, kAsItIs, cv::COLOR_BGR2GRAY},
    {"bgr16", CV_16UC3, kAsItIs, cv::COLOR_BGR2GRAY},
    {"rgb8", CV_8UC3, cv::COLOR_RGB2BGR, cv::COLOR_RGB2GRAY},
    {"rgb16", CV_16UC3, cv::COLOR_RGB2BGR, cv::COLOR_RGB2GRAY},
    {"bgra8", CV_8UC4, cv::COLOR_BGRA2BGR, cv::COLOR_BGRA2GRAY},
    {"rgba8", CV_8UC4, cv::COLOR_RGBA2BGR, cv::COLOR_RGBA2GRAY},
    {"yuyv", CV_8UC2, cv::COLOR_YUV2BGR_YUYV, cv::COLOR_YUV2GRAY_YUYV, 2},
    {"yuv422_yuy2", CV_8UC2, cv::COLOR_YUV2BGR_YUYV, cv::COLOR_YUV2GRAY_YUYV, 2},
    {"uyvy", CV_8UC2, cv::COLOR_YUV2BGR_UYVY, cv::COLOR_YUV2GRAY_UYVY, 2},
    {"yuv422", CV_8UC2, cv::COLOR_YUV2BGR_UYVY, cv::COLOR_YUV2GRAY_UYVY, 2},
    {"nv12", CV_8UC1, cv::COLOR_YUV2BGR_NV12, cv::COLOR_YUV2GRAY_NV12, 2, 2, true},
    {"nv21", CV_8UC1, cv::COLOR_YUV2BGR_NV21, cv::COLOR_YUV2GRAY_NV21, 2, 2, true},
    {"bayer_rggb8", CV_8UC1, cv::COLOR_BayerBG2BGR, cv::COLOR_BayerBG2GRAY},
    {"bayer_bggr8", CV_8UC1, cv::COLOR_BayerRG2BGR, cv::COLOR_BayerRG2GRAY},
    {"bayer_gbrg8", CV_8UC1, cv::COLOR_BayerGR2BGR, cv::COLOR_BayerGR2GRAY},
    {"bayer_grbg8", CV_8UC1, cv::COLOR_BayerGB2BGR, cv::COLOR_BayerGB2GRAY},
    {"bayer_rggb16", CV_16UC1, cv::COLOR_BayerBG2BGR, cv::COLOR_BayerBG2GRAY},
    {"bayer_bggr16", CV_16UC1, cv::COLOR_BayerRG2BGR, cv::COLOR_BayerRG2GRAY},
    {"bayer_gbrg16", CV_16UC1, cv::COLOR_BayerGR2BGR, cv::COLOR_BayerGR2GRAY},
    {"bayer_grbg16", CV_16UC1, cv::COLOR_BayerGB2BGR, cv::COLOR_BayerGB2GRAY},
});

// A copy, since a sender's rows need not be aligned for samples wider than a byte.
cv::Mat CopyRows(const ImageData& image, int rows, int type, std::size_t stride) {
  cv::Mat pixels(rows, image.width, type);
  const std::size_t row_bytes = pixels.cols * pixels.elemSize();
  for (int y = 0; y < rows; ++y) std::memcpy(pixels.ptr(y), &image.bytes[y * stride], row_bytes);
  if (image.big_endian != (std::endian::native == std::endian::big)) {
    for (uchar* sample = pixels.data; sample < pixels.dataend; sample += pixels.elemSize1()) {
      std::reverse(sample, sample + pixels.elemSize1());
    }
  }
  return pixels;
}

absl::StatusOr<DecodedImage> DecodeRaw(const ImageData& image, const RawEncoding& encoding,
                                       const DecodeOptions& options) {
  RETURN_IF_ERROR(CheckImageSize(image.width, image.height, options.max_pixels));
  if (image.width % encoding.width_multiple != 0 || image.height % encoding.height_multiple != 0) {
    return InvalidArgument("the image is {}x{}; {} needs an even size", image.width, image.height,
                           encoding.name);
  }
  const int rows = encoding.chroma_plane ? image.height / 2 * 3 : image.height;
  const std::int64_t row_bytes = std::int64_t{image.width} * CV_ELEM_SIZE(encoding.type);
  const std::int64_t stride = image.stride == 0 ? row_bytes : image.stride;
  if (stride < row_bytes) {
    return InvalidArgument("the stride is {} bytes; a row of {} {} pixels takes {}", stride,
                           image.width, encoding.name, row_bytes);
  }
  // The last row's padding is optional. More than that means a wrong size or encoding.
  const std::int64_t size = std::ssize(image.bytes);
  if (size < stride * (rows - 1) + row_bytes || size > stride * rows) {
    return InvalidArgument("the raw buffer has {} bytes; {}x{} {} takes {}", size, image.width,
                           image.height, encoding.name, stride * rows);
  }
  cv::Mat pixels = CopyRows(image, rows, encoding.type, stride);
  if (const int code = options.color ? encoding.to_bgr : encoding.to_grey; code != kAsItIs) {
    cv::Mat converted;
    cv::cvtColor(pixels, converted, code);
    pixels = converted;
  }
  return DecodedImage{pixels, {image.width, image.height}};
}

bool IsJpegOrPng(const ImageData& image) {
  const auto is = [&](const char* name) { return absl::EqualsIgnoreCase(image.encoding, name); };
  return image.encoding.empty() || is("jpeg") || is("jpg") || is("png");
}

}  // namespace

absl::StatusOr<DecodedImage> DecodeImage(const ImageData& image, const DecodeOptions& options) {
  if (IsJpegOrPng(image)) return DecodeJpegOrPng(image.bytes, options);
  for (const RawEncoding& encoding : kRawEncodings) {
    if (absl::EqualsIgnoreCase(image.encoding, encoding.name))
      return DecodeRaw(image, encoding, options);
  }
  return InvalidArgument("the encoding '{:.40}' is not jpeg, png or a known raw encoding",
                         image.encoding);
}

std::size_t BytesToDecode(const ImageData& image, std::int64_t max_pixels) {
  if (IsJpegOrPng(image)) return BytesToDecodeJpegOrPng(image.bytes, max_pixels);
  return 4 * image.bytes.size();  // A copy, and a Bayer pattern's three channels.
}

}  // namespace wayfix
