// libjpeg's own interface is used because TurboJPEG tells only the first of a file's warnings.
#include "common/jpeg_decoder.h"

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>

// clang-format off: each needs the one before it.
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <opencv2/imgproc.hpp>

#include "common/status.h"

namespace wayfix {
namespace {

class Decompressor {
 public:
  Decompressor() {
    jpeg_.err = jpeg_std_error(&errors_);
    errors_.error_exit = Fail;
    errors_.emit_message = Warn;
    jpeg_.client_data = this;
  }
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  ~Decompressor() { jpeg_destroy_decompress(&jpeg_); }

  absl::StatusOr<cv::Size> ReadHeader(std::string_view bytes) {
    RETURN_IF_ERROR(Run([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_.progress = &progress_;
      jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
      jpeg_read_header(&jpeg_, TRUE);
    }));
    return cv::Size(jpeg_.image_width, jpeg_.image_height);
  }

  absl::StatusOr<cv::Mat> ReadPixels(int divisor, bool color) {
    const bool inks = jpeg_.num_components == 4;
    color = color && jpeg_.jpeg_color_space != JCS_GRAYSCALE;
    jpeg_.out_color_space = inks ? JCS_CMYK : color ? JCS_EXT_BGR : JCS_GRAYSCALE;
    jpeg_.scale_num = 1;
    jpeg_.scale_denom = divisor;
    jpeg_.do_fancy_upsampling = FALSE;
    RETURN_IF_ERROR(Run([&] { jpeg_start_decompress(&jpeg_); }));
    cv::Mat pixels(jpeg_.output_height, jpeg_.output_width, color ? CV_8UC3 : CV_8UC1);
    cv::Mat4b ink_row(1, inks ? pixels.cols : 0);
    for (int y = 0; y < pixels.rows; ++y) {
      JSAMPROW row = inks ? ink_row.data : pixels.ptr(y);
      RETURN_IF_ERROR(Run([&] { jpeg_read_scanlines(&jpeg_, &row, 1); }));
      if (inks) ConvertInks(ink_row, pixels.row(y));
    }
    if (ran_out_ && !HasEveryScan()) return InvalidArgument("the JPEG is cut short");
    return pixels;
  }

 private:
  // libjpeg leaves by longjmp, so `step` may hold nothing that has a destructor.
  template <typename Step>
  absl::Status Run(const Step& step) {
    if (setjmp(exit_) != 0)
      return InvalidArgument("the JPEG is cut short or damaged ({})", message_.data());
    step();
    return absl::OkStatus();
  }

  static Decompressor& Self(j_common_ptr jpeg) {
    return *static_cast<Decompressor*>(jpeg->client_data);
  }

  [[noreturn]] static void Fail(j_common_ptr jpeg) {
    jpeg->err->format_message(jpeg, Self(jpeg).message_.data());
    std::longjmp(Self(jpeg).exit_, 1);
  }

  // After these warnings libjpeg would make pixels up.
  static void Warn(j_common_ptr jpeg, int level) {
    if (level >= 0) return;  // Only a trace.
    const int code = jpeg->err->msg_code;
    if (code == JWRN_HIT_MARKER || code == JWRN_MUST_RESYNC || code == JWRN_HUFF_BAD_CODE ||
        code == JWRN_ARITH_BAD_CODE) {
      Fail(jpeg);
    }
    if (code == JWRN_JPEG_EOF) Self(jpeg).ran_out_ = true;
  }

  // Each scan costs a pass over the picture, and a small file can hold thousands.
  static void LimitScans(j_common_ptr jpeg) {
    constexpr int kMostScans = 500;
    Decompressor& self = Self(jpeg);
    if (self.jpeg_.input_scan_number <= kMostScans) return;
    std::snprintf(self.message_.data(), self.message_.size(), "it has over %d scans", kMostScans);
    std::longjmp(self.exit_, 1);
  }

  // A file that ends between two scans gives no other warning. Nor does arithmetic coding anywhere.
  bool HasEveryScan() const {
    for (int i = 0; i < jpeg_.num_components; ++i) {
      if (jpeg_.comp_info[i].quant_table == nullptr) return false;
      if (jpeg_.coef_bits != nullptr && std::ranges::count(jpeg_.coef_bits[i], 0) < DCTSIZE2)
        return false;
    }
    return !jpeg_.arith_code;
  }

  // Adobe's programs, and those that copy their marker, store each ink inverted.
  void ConvertInks(const cv::Mat4b& inks, cv::Mat row) const {
    cv::Mat3b bgr(1, inks.cols);
    for (int x = 0; x < inks.cols; ++x) {
      const cv::Vec4b light = jpeg_.saw_Adobe_marker ? inks(x) : cv::Vec4b::all(255) - inks(x);
      bgr(x) = cv::Vec3f(light[2], light[1], light[0]) * (light[3] / 255.F);
    }
    if (row.channels() == 3) return bgr.copyTo(row);
    cv::cvtColor(bgr, row, cv::COLOR_BGR2GRAY);
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{.progress_monitor = LimitScans};
  std::jmp_buf exit_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
  bool ran_out_ = false;  // The file has no end marker.
};

int LargestDivisor(cv::Size full, std::int64_t wanted_pixels) {
  for (const int divisor : {8, 4, 2}) {
    const cv::Size size((full.width + divisor - 1) / divisor,
                        (full.height + divisor - 1) / divisor);
    if (size.area() >= wanted_pixels) return divisor;
  }
  return 1;
}

}  // namespace

absl::StatusOr<DecodedImage> DecodeJpeg(std::string_view bytes, const DecodeOptions& options) {
  Decompressor jpeg;
  ASSIGN_OR_RETURN(const cv::Size full, jpeg.ReadHeader(bytes));
  RETURN_IF_ERROR(CheckImageSize(full.width, full.height, options.max_pixels));
  ASSIGN_OR_RETURN(const cv::Mat pixels,
                   jpeg.ReadPixels(LargestDivisor(full, options.wanted_pixels), options.color));
  return DecodedImage{pixels, full};
}

}  // namespace wayfix
