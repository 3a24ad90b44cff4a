#include "server/landmark/weights.h"

#include <gtest/gtest.h>

namespace wayfix {
namespace {

constexpr SegmentationSet kWithoutRange = Only(kColorSegmentation) | Only(kSaliencySegmentation);

TEST(Weights, StartAsSharesOfTheFeatures) {
  EXPECT_EQ(InitialWeights({20, 10, 10}), (Weights{0.5, 0.25, 0.25}));
}

TEST(Weights, FixedOnesAreEqualAmongSegmentationsWithFeatures) {
  EXPECT_EQ(EqualWeights({20, 5, 0}), (Weights{0.5, 0.5, 0}));
}

TEST(Weights, ScoreIsTheWeightedSumOfSimilarities) {
  // 7 inliers are worth 4/8, 15 are worth 12/16, and 3 nothing.
  EXPECT_FLOAT_EQ(MatchScore({0.5, 0.25, 0.25}, {7, 15, 3}, kAllSegmentations), 0.4375);
}

TEST(Weights, ScoreLeavesOutASegmentationThatIsNotOffered) {
  EXPECT_FLOAT_EQ(MatchScore({0.25, 0.25, 0.5}, {7, 7, 0}, kWithoutRange), 0.5);
  EXPECT_EQ(MatchScore({0, 0, 1}, {7, 7, 0}, kWithoutRange), 0);
}

TEST(Weights, ShiftTowardTheSegmentationThatMatched) {
  const Weights after = UpdateWeights({0.5, 0.25, 0.25}, {0, 9, 2}, kAllSegmentations, 0.2F);

  EXPECT_FLOAT_EQ(after.color, 0.1);
  EXPECT_FLOAT_EQ(after.saliency, 0.85);  // 0.2 * 0.25 + 0.8 * 1.
  EXPECT_FLOAT_EQ(after.stereo, 0.05);
}

TEST(Weights, ARobotWithoutRangeLeavesTheStereoShareAlone) {
  const Weights after = UpdateWeights({0.25, 0.25, 0.5}, {9, 0, 0}, kWithoutRange, 0.2F);

  EXPECT_FLOAT_EQ(after.color, 0.45);
  EXPECT_FLOAT_EQ(after.stereo, 0.5);
}

TEST(Weights, AlwaysAddUpToOne) {
  cv::RNG random(1);
  Weights weights{0.2, 0.3, 0.5};
  for (int i = 0; i < 10'000; ++i) {
    const FeatureCounts inliers = {random.uniform(0, 9), random.uniform(0, 9),
                                   random.uniform(0, 9)};
    weights = UpdateWeights(weights, inliers, random.uniform(0, 8), 0.2F);
    ASSERT_NEAR(weights.color + weights.saliency + weights.stereo, 1, 1e-6);
  }
}

TEST(Weights, OneThatStaysNearZeroIsSwitchedOffUntilItRecovers) {
  Landmark landmark{.weights = {0.6, 0.39, 0.01}};
  for (int i = 0; i < 7; ++i) CountIdleSightings(landmark);
  EXPECT_EQ(SwitchedOn(landmark), kAllSegmentations);

  CountIdleSightings(landmark);
  EXPECT_EQ(SwitchedOn(landmark), kWithoutRange);

  landmark.weights = {0.4, 0.3, 0.3};
  CountIdleSightings(landmark);
  EXPECT_EQ(SwitchedOn(landmark), kAllSegmentations);
}

}  // namespace
}  // namespace wayfix
