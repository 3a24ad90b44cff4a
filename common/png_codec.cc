#include "common/png_codec.h"

#include <png.h>

#include <array>
#include <bit>
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <string>

#include <absl/cleanup/cleanup.h>
#include <opencv2/imgproc.hpp>

#include "common/status.h"

namespace wayfix {
namespace {

// Pixels are BGR, and 16-bit numbers are in this machine's byte order.
void UseOpenCvLayout(png_structp png) {
  png_set_bgr(png);
  if (std::endian::native == std::endian::little) png_set_swap(png);
}

// The pixels that one pass over an image holds (PNG specification, section 8.2).
struct InterlacePass {
  cv::Point first;
  cv::Point step = {1, 1};
};

class PngReader {
 public:
  explicit PngReader(std::string_view bytes) : unread_(bytes) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  absl::Status ReadHeader(std::int64_t max_pixels) {
    RETURN_IF_ERROR(Run([&] {
      png_set_read_fn(png_, this, Read);
      // Metadata of any length is skipped, and the image's size is judged below.
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_set_chunk_malloc_max(png_, PNG_UINT_31_MAX);
      png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
#ifdef PNG_IGNORE_ADLER32
      png_set_option(png_, PNG_IGNORE_ADLER32,
                     PNG_OPTION_ON);  // The chunks' CRCs cover those bytes.
#endif
      png_read_info(png_, info_);
    }));
    const auto [width, height] = size();
    RETURN_IF_ERROR(CheckImageSize(width, height, max_pixels));
    // The decoder keeps several rows at 8 bytes a pixel, and each row has a cost of its own.
    constexpr int kMaxSide = 1 << 20;
    if (width <= kMaxSide && height <= kMaxSide) return absl::OkStatus();
    return ResourceExhausted("the PNG is {}x{}; the limit is {} pixels a side", width, height,
                             kMaxSide);
  }

  cv::Size size() const {
    return {static_cast<int>(png_get_image_width(png_, info_)),
            static_cast<int>(png_get_image_height(png_, info_))};
  }
  int depth() const { return png_get_bit_depth(png_, info_) == 16 ? CV_16U : CV_8U; }
  bool has_color() const { return (png_get_color_type(png_, info_) & PNG_COLOR_MASK_COLOR) != 0; }

  // Keeps every `stride`th row and column. Only one row is ever held at full size.
  absl::StatusOr<cv::Mat> ReadPixels(int stride, bool color) {
    RETURN_IF_ERROR(Run([&] {
      png_set_expand(png_);
      png_set_strip_alpha(png_);
      UseOpenCvLayout(png_);
      png_read_update_info(png_, info_);
    }));
    cv::Mat pixels((size().height + stride - 1) / stride, (size().width + stride - 1) / stride,
                   CV_MAKETYPE(depth(), color && has_color() ? 3 : 1));
    if (png_get_interlace_type(png_, info_) == PNG_INTERLACE_NONE) {
      RETURN_IF_ERROR(ReadPass({}, stride, pixels));
      return pixels;
    }
    for (int i = 0; i < PNG_INTERLACE_ADAM7_PASSES; ++i) {
      const InterlacePass pass = {.first = {PNG_PASS_START_COL(i), PNG_PASS_START_ROW(i)},
                                  .step = {PNG_PASS_COL_OFFSET(i), PNG_PASS_ROW_OFFSET(i)}};
      if (pass.first.x < size().width) RETURN_IF_ERROR(ReadPass(pass, stride, pixels));
    }
    return pixels;
  }

 private:
  absl::Status ReadPass(const InterlacePass& pass, int stride, cv::Mat& pixels) {
    const auto [width, height] = size();
    const cv::Mat stored = cv::Mat::zeros(1, width, CV_MAKETYPE(depth(), has_color() ? 3 : 1));
    const bool to_grey = stored.channels() > pixels.channels();
    const std::size_t pixel_bytes = pixels.elemSize();
    cv::Mat row = to_grey ? cv::Mat() : stored;
    for (int y = pass.first.y; y < height; y += pass.step.y) {
      RETURN_IF_ERROR(Run([&] { png_read_row(png_, stored.data, nullptr); }));
      if (y % stride != 0) continue;
      if (to_grey) cv::cvtColor(stored, row, cv::COLOR_BGR2GRAY);
      if (pass.step.x == 1 && stride == 1) {
        std::memcpy(pixels.ptr(y), row.data, width * pixel_bytes);
        continue;
      }
      for (int x = pass.first.x, i = 0; x < width; x += pass.step.x, ++i) {
        if (x % stride != 0) continue;
        std::memcpy(pixels.ptr(y / stride, x / stride), row.ptr(0, i), pixel_bytes);
      }
    }
    return absl::OkStatus();
  }

  // libpng leaves by longjmp, so `step` may hold nothing that has a destructor.
  template <typename Step>
  absl::Status Run(const Step& step) {
    if (setjmp(png_jmpbuf(png_)) != 0) {
      return InvalidArgument("the PNG is cut short or damaged ({})", message_.data());
    }
    step();
    return absl::OkStatus();
  }

  static void Read(png_structp png, png_bytep target, std::size_t size) {
    std::string_view& unread = static_cast<PngReader*>(png_get_io_ptr(png))->unread_;
    if (size > unread.size()) png_error(png, "end of stream");
    unread.remove_prefix(unread.copy(reinterpret_cast<char*>(target), size));
  }

  [[noreturn]] static void Fail(png_structp png, const char* message) {
    auto& kept = static_cast<PngReader*>(png_get_error_ptr(png))->message_;
    std::snprintf(kept.data(), kept.size(), "%s", message);
    png_longjmp(png, 1);
  }

  static void IgnoreWarning(png_structp /*png*/, const char* /*message*/) {}

  std::string_view unread_;
  std::array<char, 200> message_{};
  png_structp png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, Fail, IgnoreWarning);
  png_infop info_ = png_create_info_struct(png_);
};

void AppendToString(png_structp png, png_bytep bytes, std::size_t size) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<char*>(bytes), size);
}

// False if libpng fails, which only a lack of memory can make it do.
bool WritePng(const cv::Mat& image, png_structp png, png_infop info, std::string& bytes) {
  if (setjmp(png_jmpbuf(png)) != 0) return false;
  png_set_write_fn(png, &bytes, AppendToString, [](png_structp /*flushed*/) {});
  // Several times as fast as the defaults, for files about a fifth larger.
  png_set_compression_level(png, 1);
  png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_IHDR(png, info, image.cols, image.rows, image.depth() == CV_16U ? 16 : 8,
               image.channels() == 3 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
  png_write_info(png, info);
  UseOpenCvLayout(png);
  for (int y = 0; y < image.rows; ++y) png_write_row(png, image.ptr(y));
  png_write_end(png, nullptr);
  return true;
}

}  // namespace

absl::StatusOr<DecodedImage> DecodePng(std::string_view bytes, const DecodeOptions& options) {
  PngReader png(bytes);
  RETURN_IF_ERROR(png.ReadHeader(options.max_pixels));
  const cv::Size full = png.size();
  // Each wanted pixel is still the mean of ten or more, so little is lost by leaving some out. A
  // grey image may hold depths, and is kept whole.
  const bool halved =
      png.has_color() && full.area() > 16'000'000 && full.area() / 40 >= options.wanted_pixels;
  ASSIGN_OR_RETURN(const cv::Mat pixels, png.ReadPixels(halved ? 2 : 1, options.color));
  return DecodedImage{pixels, full};
}

std::size_t BytesToDecodePng(std::string_view bytes, std::int64_t max_pixels) {
  PngReader png(bytes);
  if (!png.ReadHeader(max_pixels).ok()) return 0;
  const std::size_t pixel_bytes = CV_ELEM_SIZE(CV_MAKETYPE(png.depth(), png.has_color() ? 3 : 1));
  // The extra rows stand for the decoder's own, which matter in a strip.
  return pixel_bytes * png.size().width * (png.size().height + 16);
}

std::string EncodePng(const cv::Mat& image) {
  CV_Assert(!image.empty() &&
            (image.type() == CV_8UC1 || image.type() == CV_8UC3 || image.type() == CV_16UC1));
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const absl::Cleanup destroy = [&] { png_destroy_write_struct(&png, &info); };
  std::string bytes;
  CV_Assert(info != nullptr && WritePng(image, png, info, bytes));
  return bytes;
}

}  // namespace wayfix
