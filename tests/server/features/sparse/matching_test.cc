#include "server/features/sparse/matching.h"

#include <gtest/gtest.h>

namespace wayfix {
namespace {

Descriptor At(int x, int y) {
  Descriptor descriptor{};
  descriptor.front() = x;
  descriptor.back() = y;
  return descriptor;
}

TEST(FeatureMatcher, ReportsTheNearestFeatureWithItsDistanceAndRatio) {
  const std::vector<Descriptor> frame = {At(100, 40), At(30, 40), At(126, 126)};
  const std::vector<Descriptor> stored = {At(0, 0), At(100, 40)};

  const std::vector<FeatureMatch> matches = FeatureMatcher(frame).Match(stored);

  ASSERT_EQ(matches.size(), 2);
  EXPECT_EQ(matches[0].stored, 0);
  EXPECT_EQ(matches[0].frame, 1);
  EXPECT_FLOAT_EQ(matches[0].distance, 50.0 / 256);
  EXPECT_NEAR(matches[0].ratio, 50 / 107.70, 1e-4);
  EXPECT_EQ(matches[1].frame, 0);
  EXPECT_EQ(matches[1].distance, 0);
  EXPECT_FLOAT_EQ(DescriptorDistance(stored[0], frame[1]), 50.0 / 256);
}

TEST(FeatureMatcher, DropsAMatchWithACloseRunnerUp) {
  const FeatureMatcher matcher(std::vector{At(50, 0), At(0, 60)});
  const std::vector<Descriptor> stored = {At(0, 0)};

  EXPECT_EQ(matcher.Match(stored, 0.8F).size(), 0);
  EXPECT_EQ(matcher.Match(stored, 0.9F).size(), 1);
}

TEST(FeatureMatcher, StoredDuplicatesDoNotCancelEachOther) {
  const FeatureMatcher matcher(std::vector{At(10, 0), At(0, 100)});

  EXPECT_EQ(matcher.Match(std::vector{At(10, 2), At(10, 2)}).size(), 2);
}

TEST(FeatureMatcher, FindsNothingWithoutARunnerUpOrAnythingToFind) {
  const std::vector<Descriptor> one = {At(10, 0)};

  EXPECT_TRUE(FeatureMatcher(one).Match(one).empty());
  EXPECT_TRUE(FeatureMatcher({}).Match(one).empty());
  EXPECT_TRUE(FeatureMatcher(std::vector{At(1, 0), At(0, 9)}).Match({}).empty());
}

}  // namespace
}  // namespace wayfix
