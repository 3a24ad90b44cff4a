#include <cmath>
#include <random>

#include <opencv2/imgproc.hpp>

#include "common/frame_decoder.h"
#include "tests/support/expect.h"
#include "tests/support/photographs.h"

namespace wayfix::testing {
namespace {

ImageData Raw(const char* encoding, const cv::Mat& pixels, int height = 0) {
  const cv::Mat packed = pixels.clone();
  return {encoding, std::string(packed.datastart, packed.dataend), pixels.cols,
          height > 0 ? height : pixels.rows};
}

absl::StatusOr<Frame> Decode(ImageData image, std::optional<RangeData> range = {},
                             Camera camera = {}) {
  return FrameDecoder(std::move(camera)).Decode({std::move(image), std::move(range)});
}

cv::Mat Tiled(const cv::Mat& tile) { return cv::repeat(tile, 8 / tile.rows, 8 / tile.cols); }

TEST(RawFrames, EveryColourEncodingGivesTheSameRed) {
  const auto mosaic = [](uchar a, uchar b, uchar c, uchar d) {
    return Tiled(cv::Mat1b({2, 2}, {a, b, c, d}));
  };
  // In BT.601, red is Y 81, U 90, V 240.
  cv::Mat nv12;
  cv::vconcat(cv::Mat1b(8, 8, 81), cv::repeat(cv::Mat1b({1, 2}, {90, 240}), 4, 4), nv12);
  for (const ImageData& image : {
           Raw("bgr8", cv::Mat3b(8, 8, {0, 0, 255})),
           Raw("RGB8", cv::Mat3b(8, 8, {255, 0, 0})),
           Raw("bgra8", cv::Mat4b(8, 8, {0, 0, 255, 9})),
           Raw("rgba8", cv::Mat4b(8, 8, {255, 0, 0, 9})),
           Raw("rgb16", cv::Mat3w(8, 8, {4095, 0, 0})),
           Raw("yuyv", Tiled(cv::Mat2b({1, 2}, {{81, 90}, {81, 240}}))),
           Raw("uyvy", Tiled(cv::Mat2b({1, 2}, {{90, 81}, {240, 81}}))),
           Raw("nv12", nv12, 8),
           Raw("bayer_rggb8", mosaic(255, 0, 0, 0)),
           Raw("bayer_grbg8", mosaic(0, 255, 0, 0)),
           Raw("bayer_gbrg8", mosaic(0, 0, 255, 0)),
           Raw("bayer_bggr8", mosaic(0, 0, 0, 255)),
       }) {
    ASSERT_OK_AND_ASSIGN(const Frame frame, Decode(image));
    EXPECT_LE(cv::norm(frame.color(4, 4), cv::Vec3b(0, 0, 255), cv::NORM_INF), 2) << image.encoding;
  }
}

TEST(RawFrames, HonourStrideAndByteOrder) {
  const std::string rows("\x03\xfc\x00\x00pad\x01\x00\x03\xfc", 11);  // 1020, 0; 256, 1020.
  ASSERT_OK_AND_ASSIGN(const Frame frame, Decode({"mono16", rows, 2, 2, 7, /*big_endian=*/true}));
  EXPECT_EQ(cv::norm(frame.grey, cv::Mat1b({2, 2}, {255, 0, 64, 255})), 0);
}

TEST(BadFrames, AreRefusedWithTheCause) {
  const ImageData grey = Raw("mono8", cv::Mat1b(8, 8, 9));
  EXPECT_TRUE(FailsWith(DecodeFrame(""), "is empty"));
  EXPECT_TRUE(FailsWith(DecodeFrame("not a picture"), "neither JPEG nor PNG"));
  EXPECT_TRUE(FailsWith(DecodeFrame(PhotographBytes("home.jpg").substr(0, 9000)), "cut short"));
  EXPECT_TRUE(FailsWith(DecodeFrame(PhotographBytes("graf1.png").substr(0, 9000)), "cut short"));
  EXPECT_TRUE(FailsWith(Decode({"bgr8", "short", 8, 8}), "has 5 bytes; 8x8 bgr8 takes 192"));
  EXPECT_TRUE(FailsWith(Decode({"mono8", "", 100'000, 100'000}), "the limit is 64 megapixels"));
  EXPECT_TRUE(
      FailsWith(Decode(grey, RangeData{.image = Raw("16UC1", cv::Mat1w(4, 8, 1)), .unit = 1}),
                "it is 8x4, but the image is 8x8"));
  EXPECT_TRUE(FailsWith(Decode(grey, RangeData{.image = grey}), "its unit is 0"));
}

TEST(BadFrames, RandomDamageGivesAFrameOrAnError) {
  std::mt19937 random(1);
  const cv::Mat photograph = PhotographFrame("home.jpg").color(cv::Rect(200, 100, 64, 48)).clone();
  int refused = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::string bytes = trial % 2 == 0 ? EncodeJpeg(photograph) : EncodePng(photograph);
    for (int i = 0; i < 3; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    const absl::StatusOr<Frame> frame = DecodeFrame(bytes);
    refused += frame.ok() ? 0 : 1;
    EXPECT_TRUE(frame.ok() ? !frame->grey.empty() && frame->grey.total() <= kMaxFramePixels
                           : !frame.status().message().empty());
  }
  EXPECT_GT(refused, 100);
}

TEST(Range, DisparityBecomesMetresAtAnySize) {
  const Camera camera{Calibration{{{1280, 960}, 1000, 1000, 640, 480}, {}, {}, 0.1}};
  cv::Mat1f disparity(960, 1280, 50);
  disparity.rowRange(0, 100) = std::nanf("");
  ASSERT_OK_AND_ASSIGN(
      const Frame frame,
      Decode(Raw("mono8", cv::Mat1b(960, 1280, 9)),
             RangeData{RangeKind::kDisparity, Raw("32FC1", disparity), 1}, camera));
  EXPECT_FLOAT_EQ(frame.depth_m(240, 320), 2);  // 1000 * 0.1 / 50
  EXPECT_EQ(frame.depth_m(10, 320), 0);
  EXPECT_DOUBLE_EQ(frame.pinhole->fx, 500);
}

TEST(Range, ARealStereoPairAgreesWithItsSurveyedDisparity) {
  const Camera camera{Calibration{{{1282, 1110}, 1000, 1000, 641, 555}, {}, {}, 0.1}};
  const ImageData left{.bytes = PhotographBytes("aloeL.jpg")};
  ASSERT_OK_AND_ASSIGN(
      const Frame matched,
      Decode(left, RangeData{RangeKind::kRightImage, {.bytes = PhotographBytes("aloeR.jpg")}},
             camera));
  ASSERT_OK_AND_ASSIGN(
      const Frame surveyed,
      Decode(left, RangeData{RangeKind::kDisparity, {.bytes = PhotographBytes("aloeGT.png")}, 1},
             camera));
  const int known = cv::countNonZero((matched.depth_m > 0) & (surveyed.depth_m > 0));
  const int close =
      cv::countNonZero(cv::abs(matched.depth_m - surveyed.depth_m) < 0.1 * surveyed.depth_m);
  EXPECT_GT(known, 0.6 * matched.depth_m.total());
  EXPECT_GT(close, 0.9 * known);
}

TEST(Undistortion, PutsASpotWhereAnIdealLensWouldAndMapsBoxesBack) {
  // With k1 = -0.2, a ray at x = 0.5 lands at 0.5 * (1 - 0.2 * 0.25) = 0.475, or pixel 255.
  FrameDecoder decoder({Calibration{{{320, 240}, 200, 200, 160, 120}, {}, {-0.2, 0, 0, 0}}});
  cv::Mat1b image(240, 320, uchar{0});
  image(120, 255) = 255;
  ASSERT_OK_AND_ASSIGN(const Frame frame, decoder.Decode({Raw("mono8", image)}));
  cv::Point brightest;
  cv::minMaxLoc(frame.grey, nullptr, nullptr, nullptr, &brightest);
  EXPECT_EQ(brightest, cv::Point(260, 120));
  EXPECT_NEAR(decoder.ToSentPixels({260, 118, 4, 4}).x, 255, 1);
}

}  // namespace
}  // namespace wayfix::testing
