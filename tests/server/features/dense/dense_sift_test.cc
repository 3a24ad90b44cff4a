#include "server/features/dense/dense_sift.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

#include "server/features/dense/working_image.h"
#include "server/features/kernels/instruction_set.h"
#include "tests/support/photographs.h"

namespace wayfix {
namespace {

cv::Mat Photograph() { return WorkingImage(testing::PhotographFrame("leuvenA.jpg").grey); }

DenseFeatures Describe(const cv::Mat& grey, const DenseSiftOptions& options) {
  DenseSift sift;
  sift.SetImage(grey);
  return sift.Describe(options);
}

cv::Mat1d AsRow(std::span<const std::int8_t> descriptor) {
  return cv::Mat1d(std::vector<double>(descriptor.begin(), descriptor.end()), true).reshape(1, 1);
}

double Cosine(const cv::Mat1d& a, const cv::Mat1d& b) {
  return a.dot(b) / cv::norm(a) / cv::norm(b);
}

// The textbook way: every pixel under the patch votes into every cell.
cv::Mat1d PlainDescriptor(const cv::Mat1d& blurred_with_border, cv::Point center,
                          const DenseSiftOptions& options) {
  const cv::Mat1d& image = blurred_with_border;
  const double cell = options.cell_px;
  const double turn = (options.folded ? 1 : 2) * std::numbers::pi;
  const int reach = 3 * options.cell_px;
  const cv::Rect window = cv::Rect(center.x - reach, center.y - reach, 2 * reach, 2 * reach) &
                          cv::Rect(0, 0, image.cols - 2, image.rows - 2);
  cv::Mat1d bins(1, kSiftDimensions, 0.0);
  for (int y = window.y; y < window.br().y; ++y) {
    for (int x = window.x; x < window.br().x; ++x) {
      const double dx = image(y + 1, x + 2) - image(y + 1, x);
      const double dy = image(y + 2, x + 1) - image(y, x + 1);
      const double orientation = std::atan2(dy, dx) / turn * 8;
      const auto share = [](double away) { return std::max(0.0, 1 - std::abs(away)); };
      for (int i = 0; i < kSiftDimensions; ++i) {
        const int row = i / 32;
        const int column = i / 8 % 4;
        const double weight =
            share((y - center.y) / cell + 1.5 - row) * share((x - center.x) / cell + 1.5 - column);
        if (weight == 0) continue;
        bins(i) += weight * std::hypot(dx, dy) * share(std::remainder(orientation - i % 8, 8));
      }
    }
  }
  bins = cv::min(bins, 0.2 * cv::norm(bins));
  if (options.root) cv::sqrt(bins, bins);
  return bins;
}

class DenseSiftOn : public ::testing::TestWithParam<InstructionSet> {
  ScopedInstructionSet forced_{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(, DenseSiftOn, ::testing::ValuesIn(SupportedInstructionSets()),
                         [](const auto& test) { return InstructionSetName(test.param); });

TEST_P(DenseSiftOn, EveryLayoutAgreesWithThePlainDescriptor) {
  const cv::Mat grey = Photograph()(cv::Rect(90, 100, 75, 56));
  cv::Mat1d blurred;
  grey.convertTo(blurred, CV_64F);
  cv::copyMakeBorder(blurred, blurred, 1, 1, 1, 1, cv::BORDER_REPLICATE);
  cv::GaussianBlur(blurred, blurred, {5, 5}, DenseSift::kBlurPx, 0, cv::BORDER_REPLICATE);
  DenseSift sift;
  sift.SetImage(grey);

  for (const DenseSiftOptions options : {DenseSiftOptions{4, 8, false, false},
                                         {2, 16, false, false},
                                         {4, 8, true, true},
                                         {6, 8, true, false},
                                         {8, 8, false, true},
                                         {12, 6, true, false}}) {
    const DenseFeatures features = sift.Describe(options);
    ASSERT_GT(features.size(), 0);
    for (int patch = 0; patch < features.size(); ++patch) {
      const cv::Mat1d fast = AsRow(features.descriptor(patch));
      ASSERT_GT(Cosine(fast, PlainDescriptor(blurred, features.center_px(patch), options)), 0.999)
          << "cell " << options.cell_px << ", patch " << patch;
      ASSERT_NEAR(cv::norm(fast), kDenseSiftLength, 4);
    }
  }
}

TEST_P(DenseSiftOn, ARampFillsOneOrientationWithItsSlope) {
  cv::Mat1b ramp(40, 40);
  for (int y = 0; y < ramp.rows; ++y) ramp.row(y) = 3 * y;
  DenseSift sift;
  sift.SetImage(ramp);

  const float* cell = sift.Cells({}).cell(4, 4);

  for (int bin = 0; bin < kSiftOrientations; ++bin) {
    EXPECT_NEAR(cell[bin], bin == 2 ? 3 : 0, 0.02);
  }
}

TEST_P(DenseSiftOn, ABlankImageIsFlatWithZeroDescriptors) {
  for (const bool root : {false, true}) {
    const DenseFeatures features = Describe(cv::Mat1b(240, 320, 200), {.root = root});

    EXPECT_EQ(features.grid, cv::Size(39, 29));
    EXPECT_EQ(std::ranges::count(features.flat, 0), 0);
    EXPECT_EQ(std::ranges::max(features.descriptors), 0);
  }
}

TEST_P(DenseSiftOn, AnEarlierImageLeavesNoTrace) {
  const cv::Mat photograph = Photograph();
  DenseSift reused;
  for (const cv::Size size :
       {photograph.size(), cv::Size(33, 47), cv::Size(1, 1), cv::Size(200, 16), cv::Size(15, 90)}) {
    const cv::Mat grey = photograph(cv::Rect({}, size));
    reused.SetImage(grey);
    EXPECT_EQ(reused.Describe({}).descriptors, Describe(grey.clone(), {}).descriptors);
  }
}

TEST(DenseSift, AnImageSmallerThanAPatchHasNone) {
  EXPECT_EQ(Describe(cv::Mat1b(15, 100, 7), {}).size(), 0);
  EXPECT_EQ(Describe(cv::Mat1b(16, 16, 7), {}).size(), 1);
}

TEST(DenseSift, ContrastAndItsReversalDoNotChangeFoldedDescriptors) {
  const cv::Mat dim = Photograph() / 4;
  const DenseFeatures before = Describe(dim, {.folded = true});
  const DenseFeatures after = Describe(255 - dim * 3, {.folded = true});

  int compared = 0;
  for (int patch = 0; patch < before.size(); ++patch) {
    if (before.flat[patch] != 0) continue;
    ++compared;
    ASSERT_GT(Cosine(AsRow(before.descriptor(patch)), AsRow(after.descriptor(patch))), 0.999);
    ASSERT_NEAR(after.contrast[patch] / before.contrast[patch], 3, 0.02);
  }
  EXPECT_GT(compared, before.size() / 2);
}

TEST(DenseSift, NoiseBesideTextureIsFlat) {
  cv::Mat grey = Photograph();
  cv::RNG(1).fill(grey.rowRange(0, 40), cv::RNG::UNIFORM, 100, 102);

  const DenseFeatures features = Describe(grey, {});

  EXPECT_NE(features.flat[5], 0);
  EXPECT_EQ(features.flat[features.size() / 2], 0);
}

TEST(WorkingImage, KeepsTheShapeAndFixesThePixelCount) {
  EXPECT_EQ(WorkingSize({640, 360}), cv::Size(320, 180));
  EXPECT_EQ(WorkingSize({160, 90}), cv::Size(320, 180));
  EXPECT_EQ(WorkingSize({4000, 3000}), cv::Size(277, 208));
  EXPECT_EQ(WorkingSize({60'000'000, 1}), cv::Size(3840, 1));
}

TEST(WorkingImage, AveragesDetailThatItCannotKeep) {
  cv::Mat1b stripes(1501, 2003, std::uint8_t{0});
  for (int x = 0; x < stripes.cols; x += 2) stripes.col(x) = 200;

  const cv::Mat working = WorkingImage(stripes);

  EXPECT_EQ(cv::countNonZero(working != 100), 0);
}

}  // namespace
}  // namespace wayfix
