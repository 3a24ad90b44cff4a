#include "server/belief/belief.h"

#include <cmath>
#include <numbers>
#include <random>

#include <gtest/gtest.h>

#include "server/belief/twins.h"
#include "server/belief/verdict.h"
#include "tests/server/place/views/sketched_route.h"

namespace wayfix {
namespace {

// Log-likelihood ratios.
constexpr double kClear = 10;
constexpr double kFaint = 2.5;
constexpr double kNone = -5.5;

// One pass through places 1 to 6, with 20 stations each.
testing::SketchedRoute Corridors() {
  testing::SketchedRoute sketch;
  std::vector<std::uint64_t> places(120);
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = 1 + i / 20;
  sketch.AddPass(places);
  return sketch;
}

double Total(const Distribution& distribution) {
  double total = distribution.anywhere + distribution.off_map;
  for (const WeightedPlace& entry : distribution.Places()) total += entry.weight;
  return total;
}

TEST(Twins, KeepTheirOddsThoughThePriorFitsOneBetter) {
  const ViewIndex index = Corridors().Index();
  const RouteGraph& route = index.route();
  Distribution prior{.anywhere = 0, .off_map = 0};
  prior.Add(route, 10, 0.5, 1);
  prior.Add(route, 70, 0.25, 1);
  prior.Add(route, 71, 0.25, 1);
  const Evidence appearance{.stations = {{10, kClear}, {70, kClear}}, .elsewhere = -30};
  EXPECT_NEAR(Update(prior, appearance, route).At(route, 10), 2.0 / 3, 1e-6);

  Evidence evidence = appearance;
  EqualizeTwins(10, std::array{70}, prior, appearance, route, evidence);

  EXPECT_NEAR(evidence.stations[1].log_ratio, kClear + std::numbers::ln2, 1e-6);
  EXPECT_NEAR(Update(prior, evidence, route).At(route, 10), 0.5, 1e-6);
}

class BeliefTest : public ::testing::Test {
 protected:
  BeliefTest() {
    for (std::uint64_t id = 1; id <= 6; ++id) topology_.places[{id}] = {.id = {id}};
  }

  Verdict See(const std::vector<int>& stations, double log_ratio = kClear,
              const Moment& moment = {}) {
    Evidence evidence{.elsewhere = kNone};
    for (const int station : stations) evidence.stations.push_back({station, log_ratio});
    belief_.Advance(moment, route_, topology_);
    belief_.Absorb(evidence, route_);
    EXPECT_NEAR(Total(belief_.distribution()), 1, 1e-9);
    return Decide(belief_.distribution(), route_, topology_);
  }

  // The station of a fix.
  static int FixOf(const Verdict& verdict) {
    return verdict.status == FrameStatus::kLocalized ? verdict.locations.front().station
                                                     : kNoStation;
  }

  Distribution SureOf(int station, double speed) const {
    Distribution distribution{.anywhere = 0};
    distribution.Add(route_, station, 1, speed);
    return distribution;
  }

  static int Likeliest(const Distribution& distribution) {
    return std::ranges::max_element(distribution.stations, {},
                                    [](const auto& entry) { return entry.second.probability; })
        ->first;
  }

  const RouteGraph route_ = Corridors().Index().route();
  Topology topology_;
  Belief belief_;
};

TEST_F(BeliefTest, AnUpdateIsBayesRule) {
  // Each of 120 stations has 0.005.
  const Distribution prior{.anywhere = 0.6, .off_map = 0.4};
  const Distribution posterior =
      Update(prior, {{{50, std::log(200.0)}}, -std::numbers::ln2}, route_);

  const double total = 0.005 * 200 + 0.595 / 2 + 0.4;
  EXPECT_NEAR(posterior.stations.at(50).probability, 1 / total, 1e-12);
  EXPECT_NEAR(posterior.off_map, 0.4 / total, 1e-12);
}

TEST_F(BeliefTest, StaysADistributionWhateverItIsTold) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> log_ratio(-25, 25);
  Timestamp time{};
  for (int frame = 0; frame < 300; ++frame) {
    time += std::chrono::milliseconds(random() % 10 == 0 ? 1'000'000 : random() % 200);
    const int station = random() % 119;
    See({station, station + 1}, log_ratio(random),
        {.camera = static_cast<int>(random() % 2),
         .capture_time = time,
         .repeats = frame > 9 && random() % 4 == 0});
    ASSERT_GE(belief_.distribution().off_map, 0);
    ASSERT_GE(belief_.distribution().anywhere, 0);
  }
}

TEST_F(BeliefTest, OneClearMatchIsAFixAndNoMatchIsNot) {
  EXPECT_EQ(FixOf(See({50})), 50);
  EXPECT_EQ(See({51}, kNone).status, FrameStatus::kUnknownPlace);
}

TEST_F(BeliefTest, AFaintMatchKeepsAFixThatItCouldNotMake) {
  EXPECT_EQ(FixOf(See({20}, kFaint)), kNoStation);
  See({50}, 2 * kClear);
  EXPECT_EQ(FixOf(See({51}, kFaint)), 51);
}

TEST_F(BeliefTest, ALostCameraGetsItsFixBackWithinFiveClearFrames) {
  for (int frame = 0; frame < 50; ++frame) See({}, kNone);
  for (int station = 90; station < 94; ++station) See({station});
  EXPECT_EQ(FixOf(See({94})), 94);
}

TEST_F(BeliefTest, ARepeatedFrameAddsNothing) {
  const double first = See({50}, kFaint).locations[0].probability;
  for (int frame = 0; frame < 10; ++frame) {
    EXPECT_NEAR(See({50}, kFaint, {.repeats = true}).locations[0].probability, first, 1e-9);
  }
}

TEST_F(BeliefTest, TwinsAreAmbiguousUntilOneIsLeft) {
  for (int station = 22; station < 38; ++station) {
    ASSERT_EQ(See({station, station + 60}).status, FrameStatus::kAmbiguous) << station;
  }
  EXPECT_EQ(FixOf(See({38})), 38);
}

TEST_F(BeliefTest, ATwinEnteredFromAKnownPlaceIsKnown) {
  for (int station = 75; station < 80; ++station) See({station});
  for (int station = 80; station < 100; ++station) {
    ASSERT_EQ(FixOf(See({station - 60, station})), station);
  }
}

TEST_F(BeliefTest, TheTwoSidesOfABoundaryAreNotRivals) {
  EXPECT_EQ(See({59, 60}).status, FrameStatus::kLocalized);
}

TEST_F(BeliefTest, ACameraThatNeverSeesTheMapDoesNotOutvoteOneThatDoes) {
  for (int station = 40; station < 55; ++station) {
    See({station}, kClear, {.camera = 0});
    const Verdict verdict = See({}, kNone, {.camera = 1});
    if (station >= 50) {
      EXPECT_EQ(verdict.status, FrameStatus::kLocalized) << station;
    }
  }
}

TEST_F(BeliefTest, MotionFollowsSpeedAndTime) {
  const auto likeliest = [&](double speed, double intervals) {
    const Distribution after = Predict(SureOf(50, speed), {intervals}, route_, topology_);
    EXPECT_NEAR(Total(after), 1, 1e-9);
    return Likeliest(after);
  };
  EXPECT_EQ(likeliest(2, 1), 52);
  EXPECT_EQ(likeliest(-1, 1), 49);
  EXPECT_EQ(likeliest(1, 4), 54);
}

TEST_F(BeliefTest, MotionIsInMetresWhereTheViewsHavePoses) {
  testing::SketchedRoute sketch = Corridors();
  for (int i = 0; i < 120; ++i)
    sketch.views[i].map_from_camera = Rigid3::FromPlanar(0.25 * i, 0, 0);
  EXPECT_EQ(Likeliest(Predict(SureOf(50, 1), {1}, sketch.Index().route(), topology_)), 54);
  EXPECT_EQ(Likeliest(Predict(SureOf(50, 1), {1, 0.5}, sketch.Index().route(), topology_)), 52);
  EXPECT_EQ(Likeliest(Predict(SureOf(50, -1), {1, 2}, sketch.Index().route(), topology_)), 42);
}

TEST_F(BeliefTest, MotionTurnsOffIntoTheTopologysNeighbours) {
  EXPECT_FALSE(Predict(SureOf(50, 1), {1}, route_, topology_).somewhere_in.contains({6}));
  topology_.places[{3}].neighbours = {{6}};
  EXPECT_TRUE(Predict(SureOf(50, 1), {1}, route_, topology_).somewhere_in.contains({6}));
}

TEST_F(BeliefTest, ANewModelKeepsWhatItCanOfADistribution) {
  testing::SketchedRoute fewer = Corridors();
  fewer.views.erase(fewer.views.begin(), fewer.views.begin() + 25);
  fewer.records.erase(fewer.records.begin(), fewer.records.begin() + 25);
  const RouteGraph route = fewer.Index().route();

  EXPECT_EQ(SureOf(50, 1).For(route).stations.at(25).probability, 1);
  EXPECT_EQ(SureOf(22, 1).For(route).somewhere_in.at({2}), 1);
  EXPECT_EQ(SureOf(5, 1).For(route).anywhere, 1);
}

TEST_F(BeliefTest, FavouringAPlaceLeavesTheChanceOfBeingOffTheMap) {
  Distribution distribution{.anywhere = 0, .off_map = 0.2};
  distribution.Add(route_, 30, 0.4, 0);
  distribution.Add(route_, 50, 0.4, 0);

  const Distribution favoured = Favour(distribution, {{{2}, 3}});

  EXPECT_DOUBLE_EQ(favoured.stations.at(30).probability, 0.6);
  EXPECT_DOUBLE_EQ(favoured.off_map, 0.2);
}

TEST_F(BeliefTest, ARemovedPlaceIsNeverNamed) {
  topology_.places.erase({3});
  EXPECT_TRUE(See({50}).locations.empty());
}

}  // namespace
}  // namespace wayfix
