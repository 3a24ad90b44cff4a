#include <png.h>
#include <turbojpeg.h>

#include <array>
#include <cmath>
#include <vector>

#include <opencv2/imgproc.hpp>

#include "common/eight_bit.h"
#include "common/frame_decoder.h"
#include "tests/support/expect.h"
#include "tests/support/photographs.h"

namespace wayfix::testing {
namespace {

cv::Mat3b Photograph() {
  return PhotographFrame("home.jpg").color(cv::Rect(200, 100, 96, 64)).clone();
}

std::string Compress(const cv::Mat& pixels, int format, int flags) {
  const std::unique_ptr<void, decltype(&tjDestroy)> jpeg(tjInitCompress(), tjDestroy);
  unsigned long size = tjBufSize(pixels.cols, pixels.rows, TJSAMP_444);
  std::string bytes(size, '\0');
  auto* data = reinterpret_cast<unsigned char*>(bytes.data());
  EXPECT_EQ(tjCompress2(jpeg.get(), pixels.data, pixels.cols, 0, pixels.rows, format, &data, &size,
                        TJSAMP_444, 98, flags | TJFLAG_NOREALLOC),
            0);
  return bytes.substr(0, size);
}

TEST(Jpegs, AreReadIfNoPixelIsMissing) {
  const std::string whole = EncodeJpeg(Photograph());
  const std::size_t scan = whole.rfind("\xff\xda");
  std::string odd_scan = whole;
  odd_scan[scan + 12] = 0;  // Some phones leave the last coefficient's number at zero.
  for (const std::string& bytes : {whole.substr(0, whole.size() - 2), odd_scan, whole + "trailer",
                                   whole.substr(0, scan) + "padding" + whole.substr(scan)}) {
    ASSERT_OK_AND_ASSIGN(const DecodedImage image, DecodeJpegOrPng(bytes));
    EXPECT_EQ(cv::norm(image.pixels, DecodeJpegOrPng(whole)->pixels), 0);
  }
}

TEST(Jpegs, AreRefusedWhereverTheyAreCutAndWhateverWarningCameFirst) {
  for (const int flags : {0, TJFLAG_PROGRESSIVE}) {
    std::string whole = Compress(Photograph()(cv::Rect(0, 0, 24, 16)).clone(), TJPF_BGR, flags);
    whole.insert(whole.find("\xff\xda"), "padding");
    const cv::Mat pixels = DecodeJpegOrPng(whole)->pixels;
    for (std::size_t size = 2; size < whole.size() - 2; ++size) {
      const absl::StatusOr<DecodedImage> cut = DecodeJpegOrPng(whole.substr(0, size));
      EXPECT_TRUE(!cut.ok() || cv::norm(cut->pixels, pixels) == 0)
          << size << " of " << whole.size();
    }
    EXPECT_OK(DecodeJpegOrPng(whole.substr(0, whole.size() - 2)).status());
  }
}

TEST(Jpegs, OfFourInksBecomeColour) {
  // Inverted, as Adobe stores them: no cyan, all yellow, and half black.
  const std::string bytes = Compress(cv::Mat4b(16, 16, {255, 128, 0, 128}), TJPF_CMYK, 0);
  ASSERT_OK_AND_ASSIGN(const DecodedImage image, DecodeJpegOrPng(bytes));
  EXPECT_LE(cv::norm(image.pixels.at<cv::Vec3b>(8, 8), cv::Vec3b(0, 64, 128), cv::NORM_INF), 2);
  EXPECT_EQ(DecodeJpegOrPng(bytes, {.color = false})->pixels.channels(), 1);
}

// `indices` as a palette image whose colour i is (i, 2 i, 3 i) in RGB, with 0 transparent.
std::string PalettePng(cv::Mat1b indices, int interlace) {
  std::string bytes;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp self, png_bytep data, std::size_t size) {
    static_cast<std::string*>(png_get_io_ptr(self))->append(data, data + size);
  };
  png_set_write_fn(png, &bytes, append, [](png_structp /*flushed*/) {});
  png_set_IHDR(png, info, indices.cols, indices.rows, 4, PNG_COLOR_TYPE_PALETTE, interlace, 0, 0);
  std::array<png_color, 16> palette{};
  for (png_byte i = 0; i < 16; ++i) {
    palette[i] = {i, static_cast<png_byte>(2 * i), static_cast<png_byte>(3 * i)};
  }
  png_set_PLTE(png, info, palette.data(), palette.size());
  const png_byte opacity = 0;
  png_set_tRNS(png, info, &opacity, 1, nullptr);
  std::vector<png_bytep> rows(indices.rows);
  for (int y = 0; y < indices.rows; ++y) rows[y] = indices[y];
  png_set_rows(png, info, rows.data());
  png_write_png(png, info, PNG_TRANSFORM_PACKING, nullptr);
  png_destroy_write_struct(&png, &info);
  return bytes;
}

TEST(Pngs, OfAnySizeAreReadThroughAPaletteAndInterlacing) {
  for (const cv::Size size : {cv::Size(1, 1), {1, 9}, {9, 1}, {3, 4}, {21, 18}}) {
    cv::Mat1b indices(size);
    cv::RNG(1).fill(indices, cv::RNG::UNIFORM, 0, 16);
    cv::Mat color;
    cv::merge(std::vector<cv::Mat>{3 * indices, 2 * indices, indices}, color);
    cv::Mat grey;
    cv::cvtColor(color, grey, cv::COLOR_BGR2GRAY);
    for (const int interlace : {PNG_INTERLACE_NONE, PNG_INTERLACE_ADAM7}) {
      const std::string bytes = PalettePng(indices, interlace);
      EXPECT_EQ(cv::norm(DecodeJpegOrPng(bytes).value().pixels, color), 0) << size;
      EXPECT_EQ(cv::norm(DecodeJpegOrPng(bytes, {.color = false}).value().pixels, grey), 0) << size;
    }
  }
}

TEST(Pngs, KeepEveryBitAndAreRefusedIfAPixelIsCutOff) {
  for (const int type : {CV_8UC1, CV_8UC3, CV_16UC1}) {
    cv::Mat image(5, 7, type);
    cv::RNG(1).fill(image, cv::RNG::UNIFORM, 0, type == CV_16UC1 ? 65536 : 256);
    const std::string whole = EncodePng(image);
    EXPECT_EQ(cv::norm(DecodeJpegOrPng(whole).value().pixels, image), 0);
    constexpr std::size_t kEndChunkBytes = 12;
    for (std::size_t size = 4; size < whole.size() - kEndChunkBytes; ++size) {
      EXPECT_TRUE(FailsWith(DecodeJpegOrPng(whole.substr(0, size)), "cut short")) << size;
    }
  }
}

TEST(ThermalFrames, KeepTheirContrastFarAboveZero) {
  const cv::Mat1b picture({1, 4}, {0, 50, 200, 255});
  cv::Mat1w centikelvin;
  picture.convertTo(centikelvin, CV_16U, 1, 29315);
  EXPECT_EQ(cv::norm(ToEightBits(centikelvin, {4, 1}), picture), 0);
  const cv::Mat1f celsius({1, 4}, {NAN, -20, -15, 5});
  EXPECT_EQ(cv::norm(ToEightBits(celsius, {4, 1}), cv::Mat1b({1, 4}, {0, 0, 51, 255})), 0);
}

TEST(Range, OfAnotherSizeIsScaledToThePicture) {
  const Camera camera{Calibration{{{64, 48}, 100, 100, 32, 24}, {}, {}, 0.1}};
  const auto decode = [&](RangeKind kind, cv::Size size) {
    cv::Mat1w range(size, 5);
    range.colRange(0, size.width / 2) = 0;
    return FrameDecoder(camera).Decode({{.bytes = EncodePng(cv::Mat1b(48, 64, 9))},
                                        RangeData{kind, {.bytes = EncodePng(range)}, 1}});
  };
  ASSERT_OK_AND_ASSIGN(const Frame frame, decode(RangeKind::kDepth, {32, 24}));
  EXPECT_EQ(frame.depth_m(47, 31), 0);
  EXPECT_EQ(frame.depth_m(47, 32), 5);
  // Five pixels at half the size are ten of the picture's.
  EXPECT_FLOAT_EQ(decode(RangeKind::kDisparity, {32, 24})->depth_m(0, 63), 1);
  EXPECT_TRUE(FailsWith(decode(RangeKind::kDepth, {64, 46}), "both must have one shape"));
}

}  // namespace
}  // namespace wayfix::testing
