#include "server/place/search/place_cues.h"

#include <gtest/gtest.h>

#include "server/place/search/match_history.h"
#include "tests/server/place/views/sketched_route.h"

namespace wayfix {
namespace {

class PlaceCuesTest : public ::testing::Test {
 protected:
  static RouteGraph OnePass() {
    testing::SketchedRoute sketch;
    std::vector<std::uint64_t> places(100);
    for (std::size_t i = 0; i < places.size(); ++i) places[i] = 1 + i / 20;
    sketch.AddPass(places);
    return sketch.Index().route();
  }

  // So many distinct patches in a row.
  static Patches PatchesOf(int count) {
    Patches patches{.grid = {.width = 2 * count, .height = 1}};
    for (int i = 0; i < count; ++i) {
      patches.positions.push_back({static_cast<std::int16_t>(2 * i), 0});
      patches.descriptors.resize(patches.descriptors.size() + kPatchDimensions);
      patches.descriptors[i * kPatchDimensions + i] = 40;
      patches.rarities.push_back(1);
    }
    return patches;
  }
  static Alignment AlignmentOf(int count) {
    return {Probes(PatchesOf(count)), PackedPatches(PatchesOf(count))};
  }
  static float ScoreOf(int count) { return std::log1p(1.35F * count); }

  void AddRival(int station, int count, float similarity) {
    rivals_.push_back(
        {station, route_.Around(station, RouteGraph::kLocationSteps), similarity, ScoreOf(count)});
    Add(station, count, similarity);
  }
  void Add(int station, int count, float similarity = 0) {
    comparisons_.push_back(
        {.hit = {station, station, similarity}, .alignment = AlignmentOf(count)});
  }
  PlaceCues CuesOfFirst() const {
    return MeasureCues(comparisons_.front(), comparisons_,
                       {.route = route_, .rivals = rivals_, .options = options_});
  }

  const RouteGraph route_ = OnePass();
  std::vector<Rival> rivals_;
  std::vector<Comparison> comparisons_;

  PlaceOptions options_;
};

TEST_F(PlaceCuesTest, AStationIsMeasuredAgainstTheRivalsElsewhere) {
  AddRival(50, 40, 0.5F);
  AddRival(10, 20, 0.3F);
  AddRival(30, 10, 0.2F);
  AddRival(90, 5, 0.1F);
  Add(51, 15);

  const PlaceCues cues = CuesOfFirst();

  EXPECT_NEAR(cues[kMargin], ScoreOf(40) - ScoreOf(10), 1e-4);
  EXPECT_NEAR(cues[kLead], ScoreOf(40) - ScoreOf(20), 1e-4);
  EXPECT_NEAR(cues[kFlanking], ScoreOf(15) - ScoreOf(10), 1e-4);
  EXPECT_NEAR(cues[kSimilarity], 0.3, 1e-6);
}

TEST_F(PlaceCuesTest, WithoutRivalsTheSurveysChanceStandsIn) {
  AddRival(50, 40, 0.5F);
  EXPECT_NEAR(CuesOfFirst()[kMargin], ScoreOf(40) - kUsualChance, 1e-4);
}

TEST_F(PlaceCuesTest, ACameraThatMovesAlongAPassAdvancesAndOneThatDoesNotGrowsStale) {
  const auto after = [&](const std::vector<int>& leaders) {
    MatchHistory history;
    for (const int station : leaders) {
      comparisons_.clear();
      rivals_.clear();
      AddRival(station, 60, 0.5F);
      comparisons_[0].cues = CuesOfFirst();
      history.AddCues(comparisons_);
      history = history.Then(comparisons_);
    }
    return comparisons_[0].cues;
  };
  EXPECT_EQ(after({50})[kHasHistory], 0);

  const PlaceCues moving = after({42, 44, 90, 48, 50});
  EXPECT_FLOAT_EQ(moving[kAdvance], 3.0F / 8);
  EXPECT_FLOAT_EQ(moving[kStale], 1.0F / 8);
  EXPECT_FLOAT_EQ(moving[kLeadTrail], 0.4F);  // The path through 48 began there.

  const PlaceCues stuck = after({50, 50, 50, 50, 50});
  EXPECT_FLOAT_EQ(stuck[kAdvance], 1.0F / 8);
  EXPECT_FLOAT_EQ(stuck[kStale], 4.0F / 8);
  EXPECT_NEAR(stuck[kLeadTrail], 1 - std::pow(0.6, 4), 1e-6);
}

TEST_F(PlaceCuesTest, AMatchOfPartOfThePictureCoversThatPart) {
  const Probes frame(PatchesOf(60));
  const MatchPattern whole = DescribeMatches({frame, PackedPatches(PatchesOf(60))}, frame);
  Patches half = PatchesOf(30);
  half.grid = frame.patches.grid;
  const MatchPattern part = DescribeMatches({frame, PackedPatches(half)}, frame);

  EXPECT_NEAR(whole.coverage, 1, 1e-4);
  EXPECT_NEAR(whole.evenness, 1, 1e-4);
  EXPECT_NEAR(part.overlap, 1, 1e-4);
  EXPECT_NEAR(part.coverage, 0.5, 1e-4);
  EXPECT_NEAR(part.evenness, 0.5, 1e-4);
  EXPECT_NEAR(part.likeness, 40.0 * 40 / (kPatchLength * kPatchLength), 1e-4);
}

TEST_F(PlaceCuesTest, MatchesAtEyeLevelAndInOneWindowAreToldApart) {
  // 12 x 8 distinct patches, of which the view shows only those in `shown`.
  const auto pattern_of = [](const cv::Rect& shown) {
    const auto patches_in = [](const cv::Rect& part) {
      Patches patches{.grid = {.width = 12, .height = 8}};
      for (std::int16_t y = 0; y < 8; ++y) {
        for (std::int16_t x = y % 2; x < 12; x += 2) {
          if (!part.contains(cv::Point(x, y))) continue;
          patches.positions.push_back({x, y});
          patches.descriptors.resize(patches.descriptors.size() + kPatchDimensions);
          *(patches.descriptors.end() - 1 - (6 * y + x / 2)) = 40;
          patches.rarities.push_back(1);
        }
      }
      return patches;
    };
    const Probes frame(patches_in({0, 0, 12, 8}));
    return DescribeMatches({frame, PackedPatches(patches_in(shown))}, frame);
  };

  const MatchPattern ceiling = pattern_of({0, 0, 12, 2});
  EXPECT_NEAR(ceiling.eye_level, 0, 1e-4);
  EXPECT_GT(ceiling.eye_level_lack, 2);

  const MatchPattern poster = pattern_of({2, 2, 6, 4});
  EXPECT_NEAR(poster.eye_level, 12.0 / (24 + 1), 1e-4);
  EXPECT_GT(poster.concentration, 0.4);
  EXPECT_LT(pattern_of({0, 0, 12, 8}).concentration, 0.05);
}

}  // namespace
}  // namespace wayfix
