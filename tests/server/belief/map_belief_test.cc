#include "server/belief/map_belief.h"

#include <set>

#include <gtest/gtest.h>

namespace wayfix {
namespace {

TEST(MapBelief, FloorsThatScoreAboutAlikeNeverDrawApart) {
  MapBelief belief(3);
  for (int frame = 0; frame < 100; ++frame) belief.Absorb({{0, 5.2F}, {1, 5.3F}, {2, 3}});
  EXPECT_NEAR(belief.probability(0), 0.5, 0.05);
  EXPECT_EQ(belief.probability(0), belief.probability(1));
  EXPECT_EQ(belief.leader(), 0);
  EXPECT_FALSE(belief.Contends(2));
}

TEST(MapBelief, WhatTheRobotTellsLastsUntilPicturesContradictIt) {
  MapBelief belief(2);
  belief.Tell(1);
  belief.Lost();
  belief.Absorb({{0, 5}, {1, 5}});
  EXPECT_GT(belief.probability(1), 0.99);

  for (int frame = 0; frame < 3; ++frame) belief.Absorb({{0, 5.5F}, {1, 4}});
  EXPECT_EQ(belief.leader(), 0);
}

TEST(MapBelief, OnlyATrackedRobotKeepsItsMapWhereTheMapsAreAlike) {
  for (const bool tracked : {false, true}) {
    MapBelief belief(2);
    for (int frame = 0; frame < 3; ++frame) belief.Absorb({{0, 4}, {1, 5}});
    belief.Found(tracked);
    for (int frame = 0; frame < 20; ++frame) belief.Absorb({{0, 5}, {1, 5}});
    EXPECT_NEAR(belief.probability(1), tracked ? 1 : 0.5, 0.001);

    belief.Lost();
    belief.Absorb({{0, 5}, {1, 5}});
    EXPECT_DOUBLE_EQ(belief.probability(1), 0.5);
  }
}

TEST(MapBelief, ALostRobotReconsidersOnlyTheMapsThatItsNextFrameFits) {
  MapBelief belief(3);
  for (int frame = 0; frame < 20; ++frame) belief.Absorb({{0, 5}, {1, 4}, {2, 4}});

  belief.Lost();
  belief.Absorb({{0, 5}, {1, 5}, {2, 4}});

  EXPECT_NEAR(belief.probability(1), 0.5, 0.001);
  EXPECT_LT(belief.probability(2), 1e-6);
}

TEST(MapBelief, ASureStreamLooksAtOneOtherMapAFrameAndAtEachInTurn) {
  MapBelief belief(8);
  EXPECT_EQ(belief.NextRivals().size(), 7);
  belief.Tell(3);
  std::set<int> seen;
  for (int frame = 0; frame < 7; ++frame) {
    const std::vector<int> rivals = belief.NextRivals();
    ASSERT_EQ(rivals.size(), 1);
    seen.insert(rivals[0]);
  }
  EXPECT_EQ(seen, (std::set{0, 1, 2, 4, 5, 6, 7}));
}

}  // namespace
}  // namespace wayfix
