// JPEG and PNG without OpenCV's imgcodecs, which loads over a hundred libraries into a process.
// Colour is BGR throughout.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

namespace wayfix {

inline constexpr std::int64_t kDefaultMaxImagePixels = 64'000'000;

struct DecodeOptions {
  // False gives one channel. True gives three, or one where the image is grey.
  bool color = true;
  // A JPEG is decoded at the smallest of 1, 1/2, 1/4 and 1/8 size that has this many pixels. A
  // PNG of over 16 megapixels is decoded at 1/2 size if that has ten times as many.
  std::int64_t wanted_pixels = kDefaultMaxImagePixels;
  // Judged from the header, before any memory is set aside.
  std::int64_t max_pixels = kDefaultMaxImagePixels;
};

struct DecodedImage {
  cv::Mat pixels;  // 8 bits, or 16 where the source has them.
  cv::Size full_size;
};

// Tells the two formats apart by their signatures. InvalidArgument names what is wrong with an
// empty, cut or foreign file; ResourceExhausted with one that is too large.
absl::StatusOr<DecodedImage> DecodeJpegOrPng(std::string_view bytes,
                                             const DecodeOptions& options = {});

// The most memory that decoding takes, judged from the header. 0 for a file that will be refused.
std::size_t BytesToDecodeJpegOrPng(std::string_view bytes, std::int64_t max_pixels);

absl::Status CheckImageSize(std::int64_t width, std::int64_t height, std::int64_t max_pixels);

// `image` is CV_8UC1 or CV_8UC3, and not empty.
std::string EncodeJpeg(const cv::Mat& image, int quality = 90);

// `image` is CV_8UC1, CV_8UC3 or CV_16UC1, and not empty.
std::string EncodePng(const cv::Mat& image);

}  // namespace wayfix
