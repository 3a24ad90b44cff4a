#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

#include "tests/server/landmark/gallery.h"
#include "tests/support/photographs.h"

namespace wayfix::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using Reason = ForgottenLandmark::Reason;

MATCHER_P2(IsForgotten, id, reason, "") { return arg.id == id && arg.reason == reason; }

// A gallery that has been learned. `id` is the landmark in the middle of its top row.
class UpkeepTest : public ::testing::Test {
 public:
  UpkeepTest() {
    gallery.Pass(map, here);
    id = ReportedOn(gallery.exhibits[1], LandmarkStream(map).See(gallery.View(), here)).at(0);
  }

  void TakeDown() { gallery.exhibits.erase(gallery.exhibits.begin() + 1); }

  // Four passes, in which `spoil` has its way with each frame.
  template <typename Spoil>
  void ExpectNoMisses(Spoil spoil) {
    for (int pass = 0; pass < 4; ++pass) {
      LandmarkStream stream(map);
      for (int i = 0; i < 4; ++i) {
        Frame frame = gallery.View(4 * i);
        spoil(frame);
        EXPECT_THAT(stream.See(frame, here).outcome.forgotten, IsEmpty());
      }
    }
    EXPECT_EQ(map.shards.Find(id)->missed_passes, 0);
  }

  Gallery gallery;
  LandmarkMap map{Topology{.places = {{{1}, {{1}, "gallery"}}}}};
  Situation here = Situation::LocalizedIn({1});
  LandmarkId id;
};

TEST_F(UpkeepTest, AThingTakenAwayIsForgottenOnTheThirdPassThatMissesIt) {
  TakeDown();
  EXPECT_THAT(ForgottenIn(gallery.Pass(map, here)), IsEmpty());
  EXPECT_THAT(ForgottenIn(gallery.Pass(map, here)), IsEmpty());
  EXPECT_THAT(ForgottenIn(gallery.Pass(map, here)), ElementsAre(IsForgotten(id, Reason::kMissed)));
  EXPECT_THAT(map.shards.All(), SizeIs(5));
}

TEST_F(UpkeepTest, ItsReplacementIsLearnedAfterwardsEvenWithoutRange) {
  gallery.has_range = false;
  gallery.exhibits[1].photograph = "building.jpg";
  for (int pass = 0; pass < 5; ++pass) gallery.Pass(map, here);

  EXPECT_FALSE(map.shards.Find(id));
  EXPECT_THAT(ReportedOn(gallery.exhibits[1], LandmarkStream(map).See(gallery.View(), here)),
              SizeIs(1));
}

TEST_F(UpkeepTest, OneLongPassIsOneMissAndASightingClearsIt) {
  TakeDown();
  LandmarkStream stream(map);
  for (int i = 0; i < 40; ++i) stream.See(gallery.View(4 * (i % 2)), here);
  EXPECT_EQ(map.shards.Find(id)->missed_passes, 1);

  stream.See(Gallery().View(), here);
  EXPECT_EQ(map.shards.Find(id)->missed_passes, 0);
}

TEST_F(UpkeepTest, AStreamThatLeavesAndComesBackMakesAnotherPass) {
  TakeDown();
  LandmarkStream stream(map, {.upkeep = {.pass_gap_frames = 2}});
  for (int pass = 0; pass < 3; ++pass) {
    for (int i = 0; i < 4; ++i) stream.See(gallery.View(4 * i), here);
    for (int i = 0; i < 3; ++i) stream.See(Gallery{.exhibits = {}}.View(), here);
  }
  EXPECT_FALSE(map.shards.Find(id));
}

TEST_F(UpkeepTest, DarknessErasesNothing) {
  ExpectNoMisses([](Frame& frame) { frame.grey /= 100; });
}

TEST_F(UpkeepTest, AShadowOverOneLandmarkErasesNothing) {
  ExpectNoMisses([](Frame& frame) { frame.grey(cv::Rect(140, 0, 140, 120)) = 3; });
}

TEST_F(UpkeepTest, AHalfBlockedLensErasesNothing) {
  ExpectNoMisses([](Frame& frame) {
    frame.grey.rowRange(0, 150) = 150;
    frame.depth_m.rowRange(0, 150) = 0;
  });
}

TEST_F(UpkeepTest, SomethingParkedBeforeALandmarkErasesNothing) {
  gallery.exhibits.push_back({"chicky_512.png", {140, 5}, /*depth_m=*/1.4, /*side_px=*/110});
  ExpectNoMisses([](Frame&) {});
}

TEST_F(UpkeepTest, ALostRobotErasesNothing) {
  TakeDown();
  here.place.status = FrameStatus::kAmbiguous;
  ExpectNoMisses([](Frame&) {});
}

TEST_F(UpkeepTest, AThingMovedSinceTheLastPassIsNotReportedAndIsForgotten) {
  gallery.exhibits[1].corner.y += 100;
  const std::vector<Step> steps = gallery.Pass(map, here, {}, /*frames=*/3);

  EXPECT_THAT(steps[0].outcome.reports, SizeIs(5));
  EXPECT_THAT(ForgottenIn(steps), ElementsAre(IsForgotten(id, Reason::kMoved)));
}

TEST(Upkeep, APasserByIsForgottenAndNotAddedAgain) {
  for (const bool has_range : {true, false}) {
    Gallery gallery{.has_range = has_range};
    Exhibit& walker = gallery.exhibits.emplace_back(Exhibit{"building.jpg", {90, 112}, 1.5, 76});
    LandmarkMap map;
    LandmarkStream stream(map);
    const LandmarkId id = ReportedOn(walker, stream.See(gallery.View())).at(0);
    std::vector<Step> steps;
    for (int i = 1; i < 9; ++i) {
      walker.corner.x += 15;
      steps.push_back(stream.See(gallery.View(0, i)));
    }
    EXPECT_THAT(ForgottenIn(steps), ElementsAre(IsForgotten(id, Reason::kMoved)));
    EXPECT_THAT(ReportedOn(walker, steps.back()), IsEmpty());
  }
}

TEST_F(UpkeepTest, AParkedRobotRecognisesButStopsWriting) {
  LandmarkStream stream(map);
  for (int i = 0; i < 25; ++i) {
    const Step step = stream.See(gallery.View(0, i), here);
    EXPECT_THAT(step.outcome.reports, SizeIs(6));
    EXPECT_EQ(step.outcome.changes.empty(), i >= 10) << i;
  }
  EXPECT_FALSE(stream.See(gallery.View(8), here).outcome.changes.empty());
}

TEST_F(UpkeepTest, ADuplicateIsMergedIntoTheOlderLandmark) {
  Landmark twin = *map.shards.Find(id);
  twin.id = map.shards.NewId();
  ASSERT_TRUE(map.shards.Commit({.additions = {{twin}}}));

  const Step step = LandmarkStream(map).See(gallery.View(), here);

  ASSERT_THAT(step.outcome.forgotten, ElementsAre(IsForgotten(twin.id, Reason::kMerged)));
  EXPECT_EQ(step.outcome.forgotten[0].merged_into, id);
  EXPECT_THAT(ReportedOn(gallery.exhibits[1], step), ElementsAre(id));
  EXPECT_EQ(map.shards.Find(id)->sightings, 2 * twin.sightings + 1);
  EXPECT_THAT(map.shards.Find(id)->looks->appearances, SizeIs(2));
}

TEST_F(UpkeepTest, AFullShardGivesUpTheLandmarkSeenOnTheFewestPasses) {
  TakeDown();
  gallery.Pass(map, here, {}, /*frames=*/1);
  map.shard_capacity = 6;

  const Step step = LandmarkStream(map, {.attention = {.max_winners = 1}})
                        .See(Gallery{.exhibits = {{"chicky_512.png", {160, 110}}}}.View(), here);

  EXPECT_THAT(step.outcome.forgotten, ElementsAre(IsForgotten(id, Reason::kShardFull)));
  EXPECT_THAT(step.outcome.changes.additions, SizeIs(1));
  EXPECT_THAT(map.shards.All(), SizeIs(6));
}

TEST(Upkeep, NewAppearancesCarryALandmarkThroughAChangeThatOneCannotSurvive) {
  const Frame before = PhotographFrame("graf1.png");
  const auto faded = [&](double share) {
    Frame frame;
    cv::resize(PhotographFrame("baboon.jpg").grey, frame.grey, before.grey.size());
    cv::addWeighted(before.grey, 1 - share, frame.grey, share, 0, frame.grey);
    return frame;
  };
  const auto recognised_at_the_end = [&](int max_appearances) {
    LandmarkMap map;
    LandmarkStream(map).See(before);
    LandmarkStream stream(map, {.upkeep = {.max_area = 0, .max_appearances = max_appearances}});
    for (int step = 1; step < 20; ++step) stream.See(faded(0.05 * step));
    return stream.See(faded(1)).outcome.reports.size();
  };
  EXPECT_EQ(recognised_at_the_end(1), 0);
  EXPECT_GE(recognised_at_the_end(4), 2);
}

}  // namespace
}  // namespace wayfix::testing
