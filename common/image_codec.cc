#include "common/image_codec.h"

#include <spng.h>
#include <turbojpeg.h>

#include <cstdlib>
#include <memory>

#include <opencv2/imgproc.hpp>

#include "common/status.h"

namespace wayfix {
namespace {

using JpegHandle = std::unique_ptr<void, decltype(&tjDestroy)>;
using PngHandle = std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)>;

cv::Size SmallestJpegSize(cv::Size full, std::int64_t wanted_pixels) {
  for (const int divisor : {8, 4, 2}) {
    const cv::Size size((full.width + divisor - 1) / divisor,
                        (full.height + divisor - 1) / divisor);
    if (size.area() >= wanted_pixels) return size;
  }
  return full;
}

absl::StatusOr<DecodedImage> DecodeJpeg(std::string_view bytes, const DecodeOptions& options) {
  const JpegHandle jpeg(tjInitDecompress(), tjDestroy);
  const auto damaged = [&] {
    return InvalidArgument("the JPEG is cut short or damaged ({})", tjGetErrorStr2(jpeg.get()));
  };
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  cv::Size full;
  int subsampling = 0;
  int colorspace = 0;
  // Many webcams pad their headers, which is only a warning.
  const int header = tjDecompressHeader3(jpeg.get(), data, bytes.size(), &full.width, &full.height,
                                         &subsampling, &colorspace);
  if (full.empty() || (header != 0 && tjGetErrorCode(jpeg.get()) == TJERR_FATAL)) return damaged();
  RETURN_IF_ERROR(CheckImageSize(full.width, full.height, options.max_pixels));

  const bool color = options.color && colorspace != TJCS_GRAY;
  cv::Mat pixels(SmallestJpegSize(full, options.wanted_pixels), color ? CV_8UC3 : CV_8UC1);
  if (tjDecompress2(jpeg.get(), data, bytes.size(), pixels.data, pixels.cols, 0, pixels.rows,
                    color ? TJPF_BGR : TJPF_GRAY, TJFLAG_FASTUPSAMPLE | TJFLAG_LIMITSCANS) != 0) {
    const bool only_padding =
        tjGetErrorCode(jpeg.get()) == TJERR_WARNING &&
        std::string_view(tjGetErrorStr2(jpeg.get())).find("extraneous") != std::string_view::npos;
    if (!only_padding) return damaged();
  }
  return DecodedImage{pixels, full};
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

  const bool deep = header.bit_depth == 16;
  const bool plain_grey = header.color_type == SPNG_COLOR_TYPE_GRAYSCALE;
  const int format =
      plain_grey ? (deep ? SPNG_FMT_PNG : SPNG_FMT_G8) : (deep ? SPNG_FMT_RGBA16 : SPNG_FMT_RGBA8);
  cv::Mat pixels(header.height, header.width,
                 CV_MAKETYPE(deep ? CV_16U : CV_8U, plain_grey ? 1 : 4));
  const std::size_t size = pixels.total() * pixels.elemSize();
  if (const int error = spng_decode_image(png.get(), pixels.data, size, format, 0)) {
    return damaged(error);
  }
  if (!plain_grey) {
    const bool color = options.color && header.color_type != SPNG_COLOR_TYPE_GRAYSCALE_ALPHA;
    cv::cvtColor(pixels, pixels, color ? cv::COLOR_RGBA2BGR : cv::COLOR_RGBA2GRAY);
  }
  return DecodedImage{pixels, pixels.size()};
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
