#include "common/bounds.h"

#include <limits>
#include <random>

#include "common/frame_decoder.h"
#include "server/map/view.h"
#include "tests/support/expect.h"

namespace wayfix::testing {
namespace {

const Pinhole kVga{{640, 480}, 500, 500, 320, 240};

absl::Status Validate(const Pinhole& pinhole) { return Calibration{pinhole}.Validate(); }

ImageData Grey(cv::Size size) {
  return {"mono8", std::string(size.area(), '\x40'), size.width, size.height};
}

TEST(CalibrationBounds, AdmitUnusualCameras) {
  // A 280° fisheye whose circle fills a third of the sensor's width.
  EXPECT_OK(Calibration{{{3840, 2160}, 260, 260, 1920, 1080}, Lens::kEquidistant, {0, 0, 0, 0}}
                .Validate());
  // A 2000 mm lens on pixels of 1.5 µm, with the coefficients that a fit gives it.
  EXPECT_OK(Calibration{
      {{4000, 3000}, 1.3e6, 1.3e6, 2000, 1500}, Lens::kRadialTangential, {30, -4e6, 0.1, 0.1, 1e12}}
                .Validate());
  // A rational model whose numerator and denominator nearly cancel.
  EXPECT_OK(Calibration{kVga, Lens::kRadialTangential, {210, -950, 0, 0, 4800, 209, -940, 4750}}
                .Validate());
  // Crops from the far corner and the top edge of an 8K sensor.
  EXPECT_OK(Validate({{320, 240}, 5000, 5000, -3520, -1920}));
  EXPECT_OK(Validate({{7680, 16}, 5000, 5000, 3840, 2160}));
  // One field of interlaced video, and a thermal array.
  EXPECT_OK(Validate({{720, 240}, 600, 270, 360, 120}));
  EXPECT_OK(Validate({{32, 24}, 11, 16, 16, 12}));
}

TEST(CalibrationBounds, NameTheFieldThatNoCameraCanHave) {
  EXPECT_TRUE(FailsWith(Validate({kVga.size, 500, 500, 1e39, 240}), "cx is 1e+39"));
  EXPECT_TRUE(FailsWith(Validate({kVga.size, 500, 500, 320, -2e4}), "cy is -20000"));
  EXPECT_TRUE(FailsWith(Validate({kVga.size, 1e307, 1e307, 320, 240}), "fx is 1e+307"));
  // Millimetres in place of pixels.
  EXPECT_TRUE(FailsWith(Validate({kVga.size, 3.6, 3.6, 320, 240}), "fx is 3.6"));
  EXPECT_TRUE(FailsWith(Validate({kVga.size, 500, 9000, 320, 240}), "fx is 500 and fy is 9000"));
  for (const double k : {1e39, std::numeric_limits<double>::quiet_NaN()}) {
    EXPECT_TRUE(FailsWith(Calibration{.pinhole = kVga, .distortion = {0, k, 0, 0}}.Validate(),
                          "distortion[1] is"));
  }
  EXPECT_TRUE(
      FailsWith(Calibration{.pinhole = kVga, .baseline_m = 120}.Validate(), "baseline_m is 120"));
}

TEST(CalibrationBounds, HoldForTheStoredViewWheneverTheyHeldAtTheDoor) {
  std::mt19937 random(1);
  const auto between = [&](double least, double most) {
    return least * std::pow(most / least, std::uniform_real_distribution()(random));
  };
  for (int accepted = 0; accepted < 100;) {
    const cv::Size size(between(16, 3000), between(16, 500));
    const double focal = between(1, 1e7);
    const Calibration calibration{
        {size, focal, focal * between(0.1, 10), between(1, 1e5), -between(1, 1e5)}};
    if (!calibration.Validate().ok()) continue;
    ++accepted;
    ASSERT_OK_AND_ASSIGN(const Frame frame, FrameDecoder({calibration}).Decode({Grey(size)}));
    View view;
    KeepPixels(frame, view);
    EXPECT_TRUE(IsPossible(view.pinhole.value())) << size << " " << focal;
  }
}

TEST(RangeBounds, RefuseAUnitThatNoSensorHas) {
  for (const double unit : {1e-300, 1e39}) {
    const FrameData data{Grey({8, 8}), RangeData{.image = Grey({8, 8}), .unit = unit}};
    EXPECT_TRUE(FailsWith(FrameDecoder().Decode(data), "its unit is 1e"));
  }
}

TEST(Undistortion, KeepsBoxesInThePictureWhereThePolynomialRunsAway) {
  const Calibration calibration{.pinhole = {kVga.size, 20, 20, 320, 240},
                                .distortion = {0, 0, 0, 0, 1e4}};
  ASSERT_OK(calibration.Validate());
  FrameDecoder decoder({calibration});
  ASSERT_OK(decoder.Decode({Grey(kVga.size)}));
  EXPECT_EQ(decoder.ToSentPixels({0, 0, 640, 480}), cv::Rect2f(0, 0, 640, 480));
}

}  // namespace
}  // namespace wayfix::testing
