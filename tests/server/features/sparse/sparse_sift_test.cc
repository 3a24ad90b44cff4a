#include "server/features/sparse/sparse_sift.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <gtest/gtest.h>
#include <opencv2/features2d.hpp>
#include <opencv2/imgproc.hpp>

#include "server/features/kernels/instruction_set.h"
#include "server/features/sparse/matching.h"
#include "tests/support/photographs.h"

namespace wayfix {
namespace {

const cv::Matx23d kSame(1, 0, 0, 0, 1, 0);

cv::Mat1b Photograph(std::string_view name = "leuvenA.jpg") {
  return testing::PhotographFrame(name).grey;
}

bool Lands(const cv::Matx23d& b_from_a, cv::Point2f a, cv::Point2f b) {
  return cv::norm(b_from_a * cv::Vec3d(a.x, a.y, 1) - cv::Vec2d(b.x, b.y)) < 3;
}

int CorrectMatches(const Features& a, const Features& b, const cv::Matx23d& b_from_a = kSame) {
  return std::ranges::count_if(FeatureMatcher(b.descriptors).Match(a.descriptors),
                               [&](const FeatureMatch& match) {
                                 return Lands(b_from_a, a.keypoints[match.stored].position,
                                              b.keypoints[match.frame].position);
                               });
}

int CorrectMatchesOfOpenCv(const cv::Mat1b& a, const cv::Mat1b& b, const cv::Matx23d& b_from_a) {
  const auto sift = cv::SIFT::create(SparseSiftOptions().max_features, 3, 0.02);
  std::vector<cv::KeyPoint> keypoints_a;
  std::vector<cv::KeyPoint> keypoints_b;
  cv::Mat descriptors_a;
  cv::Mat descriptors_b;
  sift->detectAndCompute(a, cv::noArray(), keypoints_a, descriptors_a);
  sift->detectAndCompute(b, cv::noArray(), keypoints_b, descriptors_b);
  std::vector<std::vector<cv::DMatch>> pairs;
  cv::BFMatcher().knnMatch(descriptors_a, descriptors_b, pairs, 2);
  return std::ranges::count_if(pairs, [&](const std::vector<cv::DMatch>& two) {
    return two[0].distance < 0.8 * two[1].distance &&
           Lands(b_from_a, keypoints_a[two[0].queryIdx].pt, keypoints_b[two[0].trainIdx].pt);
  });
}

TEST(SparseSift, FindsABlobAtItsPlaceAndScale) {
  for (const double sigma : {2.0, 3.5, 7.0}) {
    cv::Mat1b image(100, 120);
    for (int y = 0; y < image.rows; ++y) {
      for (int x = 0; x < image.cols; ++x) {
        const double radius = std::hypot(x - 60.3, y - 47.6) / sigma;
        image(y, x) = cvRound(150 + 40 * std::exp(-radius * radius / 2));
      }
    }
    const Features features = ExtractSparseSift(image);
    ASSERT_GT(features.size(), 0);
    EXPECT_LT(cv::norm(features.keypoints[0].position - cv::Point2f(60.3, 47.6)), 0.1 * sigma);
    // A difference of Gaussians is named for the smaller of the two.
    EXPECT_NEAR(features.keypoints[0].scale, sigma / std::exp2(1.0 / 6), 0.1 * sigma);
  }
}

TEST(SparseSift, MatchesAtLeastAsWellAsOpenCvUnderTurnZoomAndBlur) {
  for (const char* name : {"leuvenA.jpg", "graf1.png"}) {
    const cv::Mat1b image = Photograph(name);
    const cv::Matx23d warp = cv::getRotationMatrix2D({300, 230}, 35, 0.75);
    cv::Mat1b warped;
    cv::warpAffine(image, warped, warp, image.size());
    cv::GaussianBlur(warped, warped, {}, 1);

    const int ours = CorrectMatches(ExtractSparseSift(image), ExtractSparseSift(warped), warp);

    EXPECT_GT(ours, 200) << name;
    EXPECT_GE(ours, CorrectMatchesOfOpenCv(image, warped, warp)) << name;
  }
}

TEST(SparseSift, FourFifthsOfTheFeaturesSurviveAQuarterOfTheExposure) {
  const cv::Mat1b image = Photograph();
  const Features bright = ExtractSparseSift(image);

  EXPECT_GT(CorrectMatches(bright, ExtractSparseSift(image / 4)), 0.8 * bright.size());
}

TEST(SparseSift, ShortDescriptorsMatchNearlyAsOftenAsLongOnes) {
  const cv::Mat1b image = Photograph("graf1.png");
  const cv::Matx23d shear(0.8, 0.3, 0, 0, 1, 0);
  cv::Mat1b sheared;
  cv::warpAffine(image, sheared, shear, image.size());
  const Features a = ExtractSparseSift(image);
  const Features b = ExtractSparseSift(sheared);

  const auto matches = ShortFeatureMatcher(Shorten(b.descriptors)).Match(Shorten(a.descriptors));

  const auto correct = std::ranges::count_if(matches, [&](const FeatureMatch& match) {
    return Lands(shear, a.keypoints[match.stored].position, b.keypoints[match.frame].position);
  });
  EXPECT_GT(correct, 0.9 * CorrectMatches(a, b, shear));
}

TEST(SparseSift, EveryInstructionSetGivesNearlyTheSameFeatures) {
  const cv::Mat1b image = Photograph();
  const Features fastest = ExtractSparseSift(image);
  for (const InstructionSet set : SupportedInstructionSets()) {
    const ScopedInstructionSet forced(set);
    EXPECT_GT(CorrectMatches(fastest, ExtractSparseSift(image)), 0.98 * fastest.size())
        << InstructionSetName(set);
  }
}

TEST(SparseSift, KeepsTheStrongestWhateverImageCameBefore) {
  const cv::Mat1b image = Photograph()(cv::Rect(50, 150, 333, 211));
  const Features all = ExtractSparseSift(image);
  ExtractSparseSift(Photograph("graf1.png"));

  const Features few = ExtractSparseSift(image, {.max_features = 101});

  ASSERT_EQ(few.size(), 101);
  EXPECT_TRUE(std::ranges::is_sorted(all.keypoints, std::greater(), &Keypoint::strength));
  EXPECT_TRUE(std::ranges::equal(few.descriptors, std::span(all.descriptors).first(101)));
}

TEST(SparseSift, TinyAndPlainImagesHaveNoFeatures) {
  const cv::Mat1b photograph = Photograph();
  for (const cv::Mat1b& image :
       {cv::Mat1b(), cv::Mat1b(1, 1, 9), cv::Mat1b(photograph.rowRange(0, 2)),
        cv::Mat1b(240, 320, uchar{0}), cv::Mat1b(240, 320, 255)}) {
    EXPECT_EQ(ExtractSparseSift(image).size(), 0) << image.size();
  }
}

}  // namespace
}  // namespace wayfix
