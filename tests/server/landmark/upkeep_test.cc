#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

#include "server/features/sparse/sparse_sift.h"
#include "tests/server/landmark/gallery.h"
#include "tests/support/photographs.h"

namespace wayfix::testing {
namespace {

using namespace std::chrono_literals;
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

  // The number of misses in a row that its persistence amounts to.
  int Misses() const {
    const double now = map.shards.Find(id).value().persistence.log_probability;
    int misses = 0;
    while (Persistence::AfterMisses(misses).log_probability > now + 0.01) ++misses;
    return misses;
  }

  // Looks at the wall for a second at 10 Hz, and then away for six.
  void Glance(LandmarkStream& stream, Timestamp start) {
    for (int i = 0; i < 13; ++i) {
      Frame frame = i < 10 ? gallery.View(4 * (i % 2)) : Gallery{.exhibits = {}}.View();
      frame.capture_time = start + (i < 10 ? i * 100ms : (i - 9) * 2300ms);
      stream.See(frame, here);
    }
  }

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
    EXPECT_EQ(Misses(), 0);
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
  gallery.exhibits[1].photograph = "chicky_512.png";
  for (int pass = 0; pass < 5; ++pass) gallery.Pass(map, here);

  EXPECT_FALSE(map.shards.Find(id));
  EXPECT_THAT(ReportedOn(gallery.exhibits[1], LandmarkStream(map).See(gallery.View(), here)),
              SizeIs(1));
}

TEST_F(UpkeepTest, OneLongPassIsOneMissAndASightingClearsIt) {
  TakeDown();
  LandmarkStream stream(map);
  for (int i = 0; i < 40; ++i) stream.See(gallery.View(4 * (i % 2)), here);
  EXPECT_EQ(Misses(), 1);

  stream.See(Gallery().View(), here);
  EXPECT_EQ(Misses(), 0);
}

TEST_F(UpkeepTest, GlancesWithinAMinuteAreOneVisitAndThoseMinutesApartAreSeveral) {
  TakeDown();
  LandmarkStream stream(map);
  for (const auto start : {0s, 15s, 30s, 45s}) Glance(stream, 1000h + start);
  EXPECT_EQ(Misses(), 1);

  for (const auto start : {5min, 10min}) Glance(stream, 1000h + start);
  EXPECT_FALSE(map.shards.Find(id));
}

TEST_F(UpkeepTest, LiveRobotsThatPassTogetherMakeOneVisit) {
  map.now = 1000h;
  gallery.Pass(map, here);
  TakeDown();
  for (int robot = 0; robot < 4; ++robot) {
    LandmarkStream stream(map);
    Glance(stream, map.now);
  }
  EXPECT_EQ(Misses(), 1);
}

TEST_F(UpkeepTest, FramesWithoutTimesCountAsEvenlySpaced) {
  TakeDown();
  LandmarkStream stream(map, {.upkeep = {.visit_gap_s = 10}});
  const Frame blank{.grey = cv::Mat1b::zeros(30, 40)};
  const auto look_and_leave = [&](int frames_away) {
    for (int i = 0; i < 4; ++i) stream.See(gallery.View(4 * i), here);
    for (int i = 0; i < frames_away; ++i) stream.See(blank, here);
  };
  look_and_leave(30);
  look_and_leave(30);
  EXPECT_EQ(Misses(), 1);
  look_and_leave(60);
  look_and_leave(0);
  EXPECT_FALSE(map.shards.Find(id));
}

TEST_F(UpkeepTest, TimeAloneForgetsNothingButMakesAMissCountForMore) {
  map.now += 3 * 365 * 24h;
  TakeDown();
  EXPECT_THAT(ForgottenIn(gallery.Pass(map, here)), ElementsAre(IsForgotten(id, Reason::kMissed)));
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
    Exhibit& walker = gallery.exhibits.emplace_back(Exhibit{"chicky_512.png", {90, 112}, 1.5, 76});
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

TEST(Upkeep, WhatAParkedRobotSeesOnlyOnceIsForgottenAtAnyFrameRate) {
  for (const auto period : {200ms, 25ms}) {
    Gallery gallery{.exhibits = {Gallery().exhibits[0], Gallery().exhibits[2]}};
    const Frame empty = gallery.View();
    const Features features = ExtractSparseSift(empty.grey);
    const Exhibit visitor = gallery.exhibits.emplace_back(Exhibit{"chicky_512.png", {160, 150}});
    Frame frame = gallery.View();
    frame.capture_time = 0s;
    LandmarkMap map;
    LandmarkStream stream(map);
    const LandmarkId id = ReportedOn(visitor, stream.See(frame)).at(0);

    frame = empty;
    for (auto time = period; time <= 600ms; time += period) {
      frame.capture_time = time;
      if (!stream.See(frame, features).outcome.forgotten.empty()) break;
    }
    EXPECT_GE(frame.capture_time, 500ms);
    EXPECT_FALSE(map.shards.Find(id)) << period.count();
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

TEST(Upkeep, NewAppearancesCarryALandmarkToASlantThatOneCannotReach) {
  const Frame front = PhotographFrame("graf1.png");
  const auto slanted = [&](double width_share) {
    Frame frame;
    cv::resize(front.grey, frame.grey, {}, width_share, 1, cv::INTER_AREA);
    return frame;
  };
  const auto recognised_at_the_steepest = [&](int max_appearances) {
    LandmarkMap map;
    LandmarkStream(map).See(front);
    LandmarkStream stream(map, {.upkeep = {.max_area = 0, .max_appearances = max_appearances}});
    for (const double share : {0.8, 0.65, 0.58, 0.5, 0.42}) stream.See(slanted(share));
    return LandmarkStream(map, {}, /*learning=*/false).See(slanted(0.38)).outcome.reports.size();
  };
  EXPECT_EQ(recognised_at_the_steepest(1), 0);
  EXPECT_GE(recognised_at_the_steepest(4), 3);
}

TEST(Upkeep, ALandmarkDoesNotDriftOntoAPictureThatSlowlyReplacesIt) {
  const Frame before = PhotographFrame("graf1.png");
  cv::Mat1b after;
  cv::resize(PhotographFrame("baboon.jpg").grey, after, before.grey.size());
  for (const bool wipes : {false, true}) {
    LandmarkMap map;
    ASSERT_THAT(LandmarkStream(map).See(before).outcome.reports, SizeIs(::testing::Ge(3)));
    LandmarkStream stream(map, {.upkeep = {.max_area = 0, .max_missed_passes = 0}});
    for (int step = 1; step < 20; ++step) {
      Frame frame{.grey = before.grey.clone()};
      const cv::Range wiped(0, after.cols * step / 20);
      if (wipes) {
        after.colRange(wiped).copyTo(frame.grey.colRange(wiped));
      } else {
        cv::addWeighted(before.grey, 1 - 0.05 * step, after, 0.05 * step, 0, frame.grey);
      }
      // The camera sways, so that it does not count as parked.
      cv::warpAffine(frame.grey.clone(), frame.grey, cv::Matx23f(1, 0, 4 * (step % 2), 0, 1, 0),
                     after.size());
      stream.See(frame);
    }
    EXPECT_THAT(stream.See({.grey = after}).outcome.reports, IsEmpty()) << wipes;
  }
}

TEST(Upkeep, APasserByWithMoreDetailThanTheRoomLeavesNoLandmark) {
  // The room's only detail is faint, and spread over all of it.
  cv::Mat3b room;
  cv::GaussianBlur(PhotographFrame("home.jpg").color, room, {}, 4);
  const cv::Mat3b walker = PhotographFrame("baboon.jpg").color(cv::Rect(150, 20, 130, 220));
  LandmarkMap map;
  LandmarkStream stream(map);
  std::size_t added = 0;
  for (int i = 0; i < 12; ++i) {
    Frame frame{.color = room.clone()};
    walker.copyTo(frame.color(cv::Rect({10 + 12 * i, 100}, walker.size())));
    cv::cvtColor(frame.color, frame.grey, cv::COLOR_BGR2GRAY);
    added += stream.See(frame).outcome.changes.additions.size();
  }
  Frame empty;
  cv::cvtColor(room, empty.grey, cv::COLOR_BGR2GRAY);
  const Step last = LandmarkStream(map, {}, /*learning=*/false).See(empty);

  EXPECT_GT(added, map.shards.All().size());
  EXPECT_THAT(last.outcome.reports, SizeIs(map.shards.All().size()));
}

}  // namespace
}  // namespace wayfix::testing
