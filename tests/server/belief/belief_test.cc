#include "server/belief/belief.h"

#include <gtest/gtest.h>

#include "server/belief/answer.h"
#include "server/belief/motion.h"
#include "tests/server/place/views/sketched_route.h"

namespace wayfix {
namespace {

constexpr float kClear = 2.5F;  // The margin of a view of the same spot.
constexpr float kFaint = 0.7F;

// One pass through places 1 to 6, with 20 stations each. The second and the fifth are twins.
testing::SketchedRoute Corridors() {
  testing::SketchedRoute sketch;
  std::vector<std::uint64_t> places(120);
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = 1 + i / 20;
  sketch.AddPass(places);
  for (int view = 20; view < 40; ++view) sketch.MakeAlike(view, view + 60);
  return sketch;
}

double Total(const Distribution& distribution) {
  double total = distribution.anywhere + distribution.OffMap();
  for (const WeightedPlace& entry : distribution.Places()) total += entry.weight;
  return total;
}

class BeliefTest : public ::testing::Test {
 protected:
  // A frame that matches `stations` by `margin`, and no others. It is a new picture unless it
  // repeats.
  PlaceAnswer See(const std::vector<int>& stations, float margin = kClear, bool repeats = false) {
    if (!repeats) std::ranges::generate(code_, std::ref(random_));
    const FrameCode code = FrameCode::OfView(code_);
    std::vector<Comparison> comparisons;
    comparisons.reserve(stations.size());
    for (const int station : stations) {
      comparisons.push_back({.hit = {.station = station, .view = station}, .margin = margin});
    }
    belief_.Expect({}, &code, nullptr, index_, topology_);
    belief_.Absorb(0, code, comparisons, {}, index_);
    EXPECT_NEAR(Total(belief_.distribution()), 1, 1e-9);
    PlaceAnswer answer;
    Summarize(belief_.distribution(), comparisons, index_, answer);
    return answer;
  }

  Distribution SureOf(int station, double speed) const {
    Distribution distribution{.anywhere = 0, .off_map = 0};
    distribution.Add(index_, station, 1, speed);
    return distribution;
  }

  const ViewIndex index_ = Corridors().Index();
  Topology topology_;
  Belief belief_;
  ViewCode code_{};
  std::mt19937_64 random_{index_.IdOf(0).value};
};

TEST_F(BeliefTest, OneClearMatchIsAFixAndNoMatchIsNot) {
  const PlaceAnswer found = See({50});
  EXPECT_EQ(found.place, PlaceId{3});
  EXPECT_EQ(found.candidates[0].view, ViewId{51});

  const PlaceAnswer lost = See({51}, 0);
  EXPECT_EQ(lost.status, FrameStatus::kUnknownPlace);
}

TEST_F(BeliefTest, ALastingResemblanceNeverAddsUpToAFix) {
  for (int frame = 0; frame < 40; ++frame) {
    EXPECT_EQ(See({50 + frame % 2}, kFaint).status, FrameStatus::kUnknownPlace) << frame;
  }
}

TEST_F(BeliefTest, AFaintMatchKeepsAFixThatItCouldNotMake) {
  See({50});
  EXPECT_EQ(See({51}, kFaint).place, PlaceId{3});
}

TEST_F(BeliefTest, ARepeatedFrameAddsNothing) {
  const double first = See({50}, 1).candidates[0].probability;
  for (int frame = 0; frame < 10; ++frame) {
    EXPECT_NEAR(See({50}, 1, /*repeats=*/true).candidates[0].probability, first, 1e-9);
  }
}

TEST_F(BeliefTest, TwinsStayLevelHoweverOftenOneMatchesBetter) {
  for (int station = 22; station < 38; ++station) {
    ASSERT_EQ(See({station}).status, FrameStatus::kAmbiguous) << station;
  }
  for (int station = 38; station < 44; ++station) See({station});
  EXPECT_EQ(See({44}).place, PlaceId{3});
}

TEST_F(BeliefTest, ATwinEnteredFromAKnownPlaceIsKnown) {
  for (int station = 75; station < 80; ++station) See({station});
  for (int station = 80; station < 100; ++station) {
    ASSERT_EQ(See({station - 60, station}).place, PlaceId{5}) << station;
  }
}

TEST_F(BeliefTest, TheTwoSidesOfABoundaryAreNotRivals) {
  EXPECT_EQ(See({59, 60}).status, FrameStatus::kLocalized);
}

TEST_F(BeliefTest, MotionFollowsSpeedAndTime) {
  const auto likeliest = [&](double speed, double frames) {
    const Distribution after = Predict(SureOf(50, speed), frames, index_, topology_);
    EXPECT_NEAR(Total(after), 1, 1e-9);
    return std::ranges::max_element(after.stations, {},
                                    [](const auto& entry) { return entry.second.probability; })
        ->first;
  };
  EXPECT_EQ(likeliest(2, 1), 52);
  EXPECT_EQ(likeliest(-1, 1), 49);
  EXPECT_EQ(likeliest(1, 4), 54);
}

TEST_F(BeliefTest, MotionTurnsOffIntoTheTopologysNeighbours) {
  EXPECT_FALSE(Predict(SureOf(50, 1), 1, index_, topology_).somewhere_in.contains({6}));
  topology_.places[{3}] = {.id = {3}, .neighbours = {{6}}};
  EXPECT_TRUE(Predict(SureOf(50, 1), 1, index_, topology_).somewhere_in.contains({6}));
}

TEST_F(BeliefTest, ANewModelKeepsWhatItCanOfADistribution) {
  testing::SketchedRoute fewer = Corridors();
  fewer.views.erase(fewer.views.begin(), fewer.views.begin() + 25);
  fewer.records.erase(fewer.records.begin(), fewer.records.begin() + 25);
  const ViewIndex index = fewer.Index();

  EXPECT_EQ(SureOf(50, 1).For(index).stations.at(25).probability, 1);
  EXPECT_EQ(SureOf(22, 1).For(index).somewhere_in.at({2}), 1);
  EXPECT_EQ(SureOf(5, 1).For(index).anywhere, 1);
}

TEST_F(BeliefTest, LandmarksDoubleAPlacesOddsForTenInliersButCannotSplitTwins) {
  const auto odds = [&](int station, int rival) {
    Distribution distribution = SureOf(station, 0);
    distribution.Add(index_, rival, 1, 0);
    FavourLandmarks(
        std::array{LandmarkEvidence{.place = index_.route()[station].place, .inliers = 10}},
        index_.route(), distribution);
    return distribution.stations[station].probability / distribution.stations[rival].probability;
  };
  EXPECT_DOUBLE_EQ(odds(30, 50), 2);
  EXPECT_DOUBLE_EQ(odds(30, 90), 1);
}

TEST(SummarizeVotes, FewerThanEveryVoteIsAmbiguous) {
  PlaceAnswer answer{.votes = {{{7}, 1}, {{8}, 1}, {{9}, 1}}, .possible_votes = 2};
  SummarizeVotes(answer);
  EXPECT_EQ(answer.status, FrameStatus::kAmbiguous);

  answer = {.votes = {{{7}, 2}, {{8}, 1}, {{9}, 0}}, .possible_votes = 2};
  SummarizeVotes(answer);
  EXPECT_EQ(answer.place, PlaceId{7});
}

}  // namespace
}  // namespace wayfix
