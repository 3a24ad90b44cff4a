#include "server/landmark/regions.h"

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

#include "common/frame_decoder.h"
#include "server/landmark/segmentation/color_segmentation.h"
#include "server/landmark/segmentation/stereo_segmentation.h"
#include "tests/support/photographs.h"

namespace wayfix {
namespace {

const cv::Vec3b kGrey(128, 128, 128);

Frame FrameOf(const cv::Mat3b& color) {
  Frame frame{.color = color};
  cv::cvtColor(color, frame.grey, cv::COLOR_BGR2GRAY);
  return frame;
}

// A 5 by 4 field of items, of which the one at (448, 180) is odd.
template <typename Draw>
Frame OddOneOut(Draw draw) {
  cv::Mat3b image(480, 640, kGrey);
  for (int y = 60; y < 480; y += 120) {
    for (int x = 64; x < 640; x += 128) draw(image, cv::Point(x, y), x == 448 && y == 180);
  }
  return FrameOf(image);
}

double Overlap(const cv::Mat1b& mask, const cv::Rect& box) {
  if (mask.empty()) return 0;
  const int inside = cv::countNonZero(mask(box));
  return 1.0 * inside / (cv::countNonZero(mask) + box.area() - inside);
}

TEST(Attention, GoesFirstToTheOddColor) {
  const Frame frame = OddOneOut([](cv::Mat3b& image, cv::Point at, bool odd) {
    cv::circle(image, at, 22, odd ? cv::Scalar(92, 92, 200) : cv::Scalar(92, 200, 92), cv::FILLED);
  });
  EXPECT_LT(cv::norm(Attend(frame, {}, {}).regions.at(0).winner - cv::Point2f(448, 180)), 25);
}

TEST(Attention, GoesFirstToTheOddOrientation) {
  const Frame frame = OddOneOut([](cv::Mat3b& image, cv::Point at, bool odd) {
    const cv::Point half = odd ? cv::Point(30, 0) : cv::Point(0, 30);
    cv::line(image, at - half, at + half, cv::Scalar::all(255), 8);
  });
  EXPECT_LT(cv::norm(Attend(frame, {}, {}).regions.at(0).winner - cv::Point2f(448, 180)), 25);
}

TEST(Attention, FindsNothingInAFlatFrameOfAnyShape) {
  for (const cv::Size size : {cv::Size(640, 480), {1, 1}, {640, 2}, {3, 900}}) {
    EXPECT_EQ(Attend(FrameOf(cv::Mat3b(size, kGrey)), {}, {}).winners, 0) << size;
  }
}

TEST(Attention, KeepsItsRegionsInsideNoisyFramesOfAnyShape) {
  cv::RNG random(1);
  for (int i = 0; i < 40; ++i) {
    cv::Mat3b image(1 << random.uniform(0, 9), 1 << random.uniform(0, 9));
    random.fill(image, cv::RNG::UNIFORM, 0, 256);
    Frame frame = FrameOf(image);
    frame.depth_m.create(image.size());
    random.fill(frame.depth_m, cv::RNG::UNIFORM, 0, 3);
    const LandmarkOptions options = i % 2 == 0 ? LandmarkOptions() : LandmarkOptions::Paper();
    for (const Region& region : Attend(frame, options.attention, options.segmentation).regions) {
      EXPECT_NEAR((region.box & cv::Rect2f({}, cv::Size2f(image.size()))).area(), region.box.area(),
                  0.1);
    }
  }
}

TEST(Attention, NeverReturnsToAShape) {
  const std::vector<Region> regions = Attend(testing::PhotographFrame("stuff.jpg"), {}, {}).regions;
  ASSERT_GE(regions.size(), 3);
  for (std::size_t later = 1; later < regions.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      EXPECT_EQ(regions[earlier].MasksAt(regions[later].winner), 0);
    }
  }
}

TEST(Attention, StopsAtTheThresholdAndBreaksTiesInReadingOrder) {
  cv::Mat1f map = cv::Mat1f::zeros(10, 10);
  map(7, 1) = map(2, 8) = 49;
  map(2, 2) = 2;  // The mean is 1.
  WinnerTakeAll network(map, {40, 40}, /*stop_ratio=*/4);

  EXPECT_EQ(network.Next(), cv::Point(34, 10));
  EXPECT_EQ(network.Next(), cv::Point(6, 30));
  EXPECT_EQ(network.Next(), std::nullopt);
}

TEST(ColorSegmentation, BothMethodsFollowAPlainObjectLighterOrDarkerThanItsGround) {
  const cv::Rect object(20, 16, 24, 30);
  for (const cv::Vec3b& color : {cv::Vec3b(20, 20, 160), cv::Vec3b(200, 250, 250)}) {
    cv::Mat3b window(64, 64, kGrey);
    window(object) = color;
    EXPECT_GT(Overlap(SegmentByColorContrast(window, {32, 32}), object), 0.9);
    EXPECT_GT(Overlap(SegmentByColorHistograms(window, {32, 32}), object), 0.9);
  }
}

TEST(ColorSegmentation, OnlyHistogramsKeepATwoColoredObjectWhole) {
  const cv::Rect object(16, 16, 32, 32);
  cv::Mat3b window(64, 64, kGrey);
  window(object) = cv::Vec3b(10, 10, 10);
  window(cv::Rect(32, 16, 16, 32)) = cv::Vec3b(250, 250, 250);

  EXPECT_GT(Overlap(SegmentByColorHistograms(window, {30, 32}), object), 0.9);
  EXPECT_LT(Overlap(SegmentByColorContrast(window, {30, 32}), object), 0.6);
}

TEST(ColorSegmentation, FindsNothingInAFlatWindow) {
  const cv::Mat3b window(64, 64, kGrey);
  EXPECT_TRUE(SegmentByColorContrast(window, {32, 32}).empty());
  EXPECT_TRUE(SegmentByColorHistograms(window, {32, 32}).empty());
}

TEST(StereoSegmentation, LiftsABoxOffTheFloorThatItStandsOn) {
  cv::Mat1f depth_m(64, 64);
  for (int y = 0; y < depth_m.rows; ++y) depth_m.row(y) = 1 / (0.3 + 0.004 * y);
  const cv::Rect box(20, 14, 24, 30);
  depth_m(box) = depth_m(box.br().y, 0);

  EXPECT_GT(Overlap(SegmentByStereo(depth_m, {32, 30}, {}), box), 0.9);
  EXPECT_LT(Overlap(SegmentByStereo(depth_m, {32, 30}, {.remove_support = false}), box), 0.4);
}

TEST(StereoSegmentation, FindsNothingOnABareWallOrWithoutDepth) {
  EXPECT_TRUE(SegmentByStereo(cv::Mat1f(64, 64, 2), {32, 32}, {}).empty());
  EXPECT_TRUE(SegmentByStereo(cv::Mat1f::zeros(64, 64), {32, 32}, {}).empty());
}

TEST(StereoSegmentation, MasksFromARealPairMostlyLieOnOneSurface) {
  const FrameData pair{
      {"jpeg", testing::PhotographBytes("aloeL.jpg")},
      RangeData{RangeKind::kRightImage, {"jpeg", testing::PhotographBytes("aloeR.jpg")}}};
  const std::vector<Region> regions =
      Attend(FrameDecoder().Decode(pair).value(), {}, {.margin_px = 0}).regions;
  int masks = 0;
  int on_one_surface = 0;
  for (const Region& region : regions) {
    const cv::Mat1b mask = region.masks & Only(kStereoSegmentation);
    if (cv::countNonZero(mask) == 0) continue;
    ++masks;
    cv::Mat1b disparity;
    cv::resize(testing::PhotographFrame("aloeGT.png").grey, disparity, mask.size(), 0, 0,
               cv::INTER_NEAREST);
    cv::Scalar mean;
    cv::Scalar deviation;
    cv::meanStdDev(disparity, mean, deviation, (mask > 0) & (disparity > 0));
    on_one_surface += deviation[0] < 0.25 * mean[0] ? 1 : 0;
  }
  EXPECT_GE(masks, 4);
  EXPECT_GE(on_one_surface, masks - 1);  // Stereo matching fattens a thin leaf.
}

}  // namespace
}  // namespace wayfix
