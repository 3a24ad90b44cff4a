#include "common/image_codec.h"

#include <spng.h>
#include <turbojpeg.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>

#include <opencv2/imgproc.hpp>

#include "common/jpeg_decoder.h"
#include "common/status.h"

namespace wayfix {
namespace {

using JpegHandle = std::unique_ptr<void, decltype(&tjDestroy)>;
using PngHandle = std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)>;

// Where the pixels of a scanline go (PNG specification, section 8.2).
struct ScanlinePlacement {
  int first = 0;
  int step = 1;
};
constexpr auto kAdam7 =
    std::to_array<ScanlinePlacement>({{0, 8}, {4, 8}, {0, 4}, {2, 4}, {0, 2}, {1, 2}, {0, 1}});

// Decodes to RGBA a scanline at a time, since a whole image of it takes up to 8 bytes a pixel.
// Keeps every `stride`th row and column in `pixels`. Gives libspng's error, or 0.
int DecodeScanlines(spng_ctx* png, const spng_ihdr& header, int stride, cv::Mat& pixels) {
  const int format = pixels.depth() == CV_16U ? SPNG_FMT_RGBA16 : SPNG_FMT_RGBA8;
  const int conversion = pixels.channels() == 3 ? cv::COLOR_RGBA2BGR : cv::COLOR_RGBA2GRAY;
  const int width = static_cast<int>(header.width);
  cv::Mat rgba = cv::Mat::zeros(1, width, CV_MAKETYPE(pixels.depth(), 4));
  cv::Mat converted;
  const std::size_t pixel_bytes = pixels.elemSize();
  int error = spng_decode_image(png, nullptr, 0, format, SPNG_DECODE_PROGRESSIVE);
  while (error == 0) {
    spng_row_info row{};
    if (const int failure = spng_get_row_info(png, &row)) return failure;
    error = spng_decode_scanline(png, rgba.data, rgba.total() * rgba.elemSize());
    if (row.row_num % stride != 0) continue;
    cv::Mat target = pixels.row(static_cast<int>(row.row_num) / stride);
    const auto [first, step] =
        header.interlace_method == 0 ? ScanlinePlacement{} : kAdam7[row.pass];
    if (step == 1 && stride == 1) {
      cv::cvtColor(rgba, target, conversion);
      continue;
    }
    cv::cvtColor(rgba, converted, conversion);
    for (int x = first, i = 0; x < width; x += step, ++i) {
      if (x % stride == 0) std::memcpy(target.ptr(0, x / stride), converted.ptr(0, i), pixel_bytes);
    }
  }
  return error == SPNG_EOI ? 0 : error;
}

absl::StatusOr<DecodedImage> DecodePng(std::string_view bytes, const DecodeOptions& options) {
  const PngHandle png(spng_ctx_new(0), spng_ctx_free);
  const auto damaged = [](int error) {
    return InvalidArgument("the PNG is cut short or damaged ({})", spng_strerror(error));
  };
  constexpr std::size_t kMaxMetadataBytes = 16 << 20;
  spng_set_chunk_limits(png.get(), bytes.size() + kMaxMetadataBytes,
                        bytes.size() + kMaxMetadataBytes);
  spng_set_png_buffer(png.get(), bytes.data(), bytes.size());
  spng_ihdr header{};
  if (const int error = spng_get_ihdr(png.get(), &header)) return damaged(error);
  RETURN_IF_ERROR(CheckImageSize(header.width, header.height, options.max_pixels));

  // The decoder keeps several rows at 8 bytes a pixel, and each row has a cost of its own.
  constexpr std::uint32_t kMaxSide = 1 << 20;
  if (header.width > kMaxSide || header.height > kMaxSide) {
    return ResourceExhausted("the PNG is {}x{}; the limit is {} pixels a side", header.width,
                             header.height, kMaxSide);
  }

  const cv::Size full(static_cast<int>(header.width), static_cast<int>(header.height));
  const int depth = header.bit_depth == 16 ? CV_16U : CV_8U;
  if (header.color_type == SPNG_COLOR_TYPE_GRAYSCALE) {
    cv::Mat pixels(full, depth);
    const int error = spng_decode_image(png.get(), pixels.data, pixels.total() * pixels.elemSize(),
                                        depth == CV_16U ? SPNG_FMT_PNG : SPNG_FMT_G8, 0);
    if (error != 0) return damaged(error);
    return DecodedImage{pixels, full};
  }
  // Each wanted pixel is still the mean of ten or more, so little is lost by leaving some out.
  const int stride = full.area() > 16'000'000 && full.area() / 40 >= options.wanted_pixels ? 2 : 1;
  const bool color = options.color && header.color_type != SPNG_COLOR_TYPE_GRAYSCALE_ALPHA;
  cv::Mat pixels((full.height + stride - 1) / stride, (full.width + stride - 1) / stride,
                 CV_MAKETYPE(depth, color ? 3 : 1));
  if (const int error = DecodeScanlines(png.get(), header, stride, pixels)) return damaged(error);
  return DecodedImage{pixels, full};
}

}  // namespace

absl::Status CheckImageSize(std::int64_t width, std::int64_t height, std::int64_t max_pixels) {
  if (width <= 0 || height <= 0) {
    return InvalidArgument("the image is {}x{}; both must be positive", width, height);
  }
  if (width > max_pixels / height) {
    return ResourceExhausted("the image is {}x{}; the limit is {:g} megapixels", width, height,
                             max_pixels / 1e6);
  }
  return absl::OkStatus();
}

absl::StatusOr<DecodedImage> DecodeJpegOrPng(std::string_view bytes, const DecodeOptions& options) {
  if (bytes.empty()) return InvalidArgument("the image is empty");
  if (bytes.starts_with("\xff\xd8")) return DecodeJpeg(bytes, options);
  if (bytes.starts_with("\x89PNG")) return DecodePng(bytes, options);
  return InvalidArgument("the image is neither JPEG nor PNG");
}

std::size_t BytesToDecodeJpegOrPng(std::string_view bytes, std::int64_t max_pixels) {
  const auto if_accepted = [&](std::int64_t width, std::int64_t height, int pixel_bytes) {
    return CheckImageSize(width, height, max_pixels).ok() ? width * height * pixel_bytes : 0;
  };
  if (bytes.starts_with("\x89PNG")) {
    const PngHandle png(spng_ctx_new(0), spng_ctx_free);
    spng_set_png_buffer(png.get(), bytes.data(), bytes.size());
    spng_ihdr header{};
    if (spng_get_ihdr(png.get(), &header) != 0) return 0;
    const int channels = header.color_type == SPNG_COLOR_TYPE_GRAYSCALE ? 1 : 3;
    // The extra rows stand for the decoder's own, which matter in a strip.
    const std::size_t size =
        if_accepted(header.width, header.height, channels * (header.bit_depth == 16 ? 2 : 1));
    return size + 16 * (size / header.height);
  }
  const JpegHandle jpeg(tjInitDecompress(), tjDestroy);
  cv::Size size;
  int subsampling = 0;
  int colorspace = 0;
  tjDecompressHeader3(jpeg.get(), reinterpret_cast<const unsigned char*>(bytes.data()),
                      bytes.size(), &size.width, &size.height, &subsampling, &colorspace);
  // A file of several scans keeps two bytes for each sample, and the header does not tell.
  const bool four_inks = colorspace == TJCS_CMYK || colorspace == TJCS_YCCK;
  return if_accepted(size.width, size.height, four_inks ? 11 : subsampling == TJSAMP_420 ? 6 : 9);
}

std::string EncodeJpeg(const cv::Mat& image, int quality) {
  CV_Assert(!image.empty() && (image.type() == CV_8UC1 || image.type() == CV_8UC3));
  const JpegHandle jpeg(tjInitCompress(), tjDestroy);
  const bool color = image.channels() == 3;
  const int subsampling = color ? TJSAMP_420 : TJSAMP_GRAY;
  unsigned long size = tjBufSize(image.cols, image.rows, subsampling);
  cv::AutoBuffer<unsigned char> buffer(size);
  unsigned char* data = buffer.data();
  CV_Assert(tjCompress2(jpeg.get(), image.data, image.cols, image.step, image.rows,
                        color ? TJPF_BGR : TJPF_GRAY, &data, &size, subsampling, quality,
                        TJFLAG_NOREALLOC) == 0);
  return {data, data + size};
}

std::string EncodePng(const cv::Mat& image) {
  const bool color = image.type() == CV_8UC3;
  CV_Assert(!image.empty() && (color || image.type() == CV_8UC1 || image.type() == CV_16UC1));
  cv::Mat packed = image.clone();
  if (color) cv::cvtColor(packed, packed, cv::COLOR_BGR2RGB);

  const PngHandle png(spng_ctx_new(SPNG_CTX_ENCODER), spng_ctx_free);
  spng_set_option(png.get(), SPNG_ENCODE_TO_BUFFER, 1);
  // Several times as fast as the defaults, for files about a fifth larger.
  spng_set_option(png.get(), SPNG_IMG_COMPRESSION_LEVEL, 1);
  spng_set_option(png.get(), SPNG_FILTER_CHOICE, SPNG_FILTER_CHOICE_SUB);
  spng_ihdr header{};
  header.width = packed.cols;
  header.height = packed.rows;
  header.bit_depth = 8 * packed.elemSize1();
  header.color_type = color ? SPNG_COLOR_TYPE_TRUECOLOR : SPNG_COLOR_TYPE_GRAYSCALE;
  spng_set_ihdr(png.get(), &header);
  CV_Assert(spng_encode_image(png.get(), packed.data, packed.total() * packed.elemSize(),
                              SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE) == 0);
  std::size_t size = 0;
  int error = 0;
  const std::unique_ptr<void, decltype(&std::free)> buffer(
      spng_get_png_buffer(png.get(), &size, &error), std::free);
  return {static_cast<const char*>(buffer.get()), size};
}

}  // namespace wayfix
