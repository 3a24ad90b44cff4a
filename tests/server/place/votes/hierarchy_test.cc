#include "server/place/votes/hierarchy.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include <gtest/gtest.h>

namespace wayfix {
namespace {

// I(a, b; target), from the joint distribution.
double PlainInformation(const Firing& a, const Firing& b, const Firing& target, int views) {
  std::array<std::array<double, 2>, 4> joint = {};
  for (int i = 0; i < views; ++i) joint[2 * a[i] + b[i]][target[i]] += 1.0 / views;
  const double positive = 1.0 * target.count() / views;
  double bits = 0;
  for (const auto& [no, yes] : joint) {
    if (no > 0) bits += no * std::log2(no / (no + yes) / (1 - positive));
    if (yes > 0) bits += yes * std::log2(yes / (no + yes) / positive);
  }
  return bits;
}

// Eq. 4 as written, or Eq. 3 for the first.
double PlainGain(const Firing& candidate, const std::vector<Firing>& chosen, const Firing& target,
                 int views) {
  double least = chosen.empty() ? PlainInformation(candidate, {}, target, views) : 1;
  for (const Firing& earlier : chosen) {
    least = std::min(least, PlainInformation(candidate, earlier, target, views) -
                                PlainInformation(earlier, {}, target, views));
  }
  return least;
}

TEST(MutualInformation, IsOneBitForTheClassItselfAndNoneForNoise) {
  EXPECT_NEAR(MutualInformation(0b0011, 0b0011, 4), 1, 1e-12);
  EXPECT_NEAR(MutualInformation(0b1100, 0b0011, 4), 1, 1e-12);
  EXPECT_NEAR(MutualInformation(0b0101, 0b0011, 4), 0, 1e-12);
  // 1 - 3/4 H(1/3).
  EXPECT_NEAR(MutualInformation(0b0001, 0b0011, 4), 0.31128, 1e-5);
}

TEST(SelectFeatures, PassesOverACopyForAFeatureThatAddsSomething) {
  const std::vector<Firing> candidates = {0b00001000, 0b00000111, 0b00000111};

  const auto chosen = SelectFeatures(candidates, 0b00001111, 8, 30, 0.02);

  ASSERT_EQ(chosen.size(), 2);
  EXPECT_EQ(chosen[0].index, 1);
  EXPECT_EQ(chosen[1].index, 0);
  EXPECT_NEAR(chosen[0].gain + chosen[1].gain, 1, 1e-9);
}

TEST(SelectFeatures, EachChoiceMaximisesEquationFour) {
  std::mt19937 random(1);
  for (const int views : {20, 70, kMaxPairViews}) {
    std::vector<Firing> candidates(40);
    Firing target;
    for (int view = 0; view < views; ++view) {
      target[view] = view % 2 == 0;
      for (Firing& bits : candidates) bits[view] = random() % 10 < (target[view] ? 6U : 3U);
    }

    const auto selected = SelectFeatures(candidates, target, views, 8, 0.02);

    ASSERT_GE(selected.size(), 2);
    std::vector<Firing> chosen;
    for (const auto& [index, gain] : selected) {
      EXPECT_NEAR(gain, PlainGain(candidates[index], chosen, target, views), 1e-9);
      for (const Firing& other : candidates) {
        EXPECT_LE(PlainGain(other, chosen, target, views), gain + 1e-8);
      }
      chosen.push_back(candidates[index]);
    }
  }
}

// Two words and one level below the whole: 2 + 4 x 2 bins. In the positive place word 0 is at the
// top left and word 1 at the bottom right; in the other, word 1 is at the top right.
constexpr PyramidShape kShape{.words = 2, .levels = 1};
const std::vector<Pyramid> kPositives = {{1, 1, 1, 0, 0, 0, 0, 0, 0, 1}};
const std::vector<Pyramid> kNegatives = {{0, 1, 0, 0, 0, 1, 0, 0, 0, 0}};

TEST(Hierarchy, PutsTheBoundaryMidwayBetweenTheClasses) {
  const Hierarchy hierarchy = Hierarchy::Train(kPositives, kNegatives, kShape, {});

  ASSERT_EQ(hierarchy.nodes.size(), 3);
  EXPECT_EQ(hierarchy.nodes[1].bin, 0);
  EXPECT_EQ(hierarchy.nodes[2].bin, 2);
  EXPECT_EQ(hierarchy.nodes[1].weight, 1);   // Eq. 6: 1 - 0.
  EXPECT_EQ(hierarchy.nodes[0].bias, -0.5);  // Eq. 7, negated.
  EXPECT_EQ(hierarchy.Margin(kPositives[0], {}), 0.5);
  EXPECT_EQ(hierarchy.Margin(kNegatives[0], {}), -0.5);
  EXPECT_TRUE(hierarchy.Fits(kShape));
}

TEST(Hierarchy, AChildStandsInForAHiddenParentUnlessTheRuleIsAnd) {
  // Word 0 moves about, so its best child is word 1 at the bottom right.
  const std::vector<Pyramid> positives = {kPositives[0], {1, 1, 0, 0, 0, 0, 1, 0, 0, 1}};
  const std::vector<Pyramid> negatives = {kNegatives[0], {0, 1, 0, 1, 0, 0, 0, 0, 0, 0}};
  const Pyramid word_zero_hidden = {0, 1, 0, 0, 0, 0, 0, 0, 0, 1};

  for (const NodeRule rule : {NodeRule::kChildren, NodeRule::kParentAndChildren}) {
    const HierarchyOptions options{.rule = rule};
    const Hierarchy hierarchy = Hierarchy::Train(positives, negatives, kShape, options);
    EXPECT_EQ(hierarchy.Margin(word_zero_hidden, options) > 0, rule == NodeRule::kChildren);
  }
}

TEST(Hierarchy, PlacesThatLookTheSameYieldNoFeatureAndNoMargin) {
  const Hierarchy hierarchy = Hierarchy::Train(kPositives, kPositives, kShape, {});

  EXPECT_EQ(hierarchy.nodes.size(), 1);
  EXPECT_EQ(hierarchy.Margin(kNegatives[0], {}), 0);
}

TEST(Hierarchy, DoesNotFitWithALoopOrABinOutOfRange) {
  const Hierarchy sound = Hierarchy::Train(kPositives, kNegatives, kShape, {});
  Hierarchy looped = sound;
  looped.nodes[1].first_child = 1;
  Hierarchy overrun = sound;
  overrun.nodes[1].child_count = 2;

  EXPECT_FALSE(looped.Fits(kShape));
  EXPECT_FALSE(overrun.Fits(kShape));
  EXPECT_FALSE(sound.Fits({.words = 2, .levels = 0}));
  EXPECT_FALSE(Hierarchy().Fits(kShape));
}

}  // namespace
}  // namespace wayfix
