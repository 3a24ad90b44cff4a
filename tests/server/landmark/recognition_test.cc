#include <algorithm>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

#include "common/status.h"
#include "server/features/sparse/sparse_sift.h"
#include "server/landmark/affine.h"
#include "tests/server/landmark/gallery.h"
#include "tests/support/expect.h"
#include "tests/support/photographs.h"

namespace wayfix::testing {
namespace {

using ::testing::IsEmpty;
using ::testing::SizeIs;

Step Recognise(LandmarkMap& map, const Frame& frame, const LandmarkOptions& options = {}) {
  return LandmarkStream(map, options, /*learning=*/false).See(frame);
}

TEST(Landmarks, EachPictureOnAWallBecomesOneLandmarkWithABoxAroundIt) {
  const Gallery gallery;
  LandmarkMap map;
  gallery.Pass(map);

  const Step step = Recognise(map, gallery.View());
  EXPECT_THAT(map.shards.All(), SizeIs(6));
  for (const Exhibit& exhibit : gallery.exhibits) {
    EXPECT_THAT(ReportedOn(exhibit, step), SizeIs(1)) << exhibit.photograph;
  }
  for (const LandmarkReport& report : step.outcome.reports) {
    EXPECT_NEAR(report.box.area(), 90 * 90, 3000);
  }
}

TEST(Landmarks, AnAdditionHasEnoughFeaturesWeightsByTheirSharesAndAThumbnail) {
  LandmarkMap map;
  const Step step = LandmarkStream(map).See(PhotographFrame("leuvenA.jpg"));

  ASSERT_THAT(step.outcome.changes.additions, SizeIs(::testing::Ge(3)));
  for (const auto& [landmark, thumbnail] : step.outcome.changes.additions) {
    const Appearance& appearance = landmark.looks->appearances.at(0);
    FeatureCounts counts{};
    for (const SegmentationSet masks : appearance.segmentations) CountFeature(masks, counts);
    EXPECT_GT(appearance.features.size(), 12);
    EXPECT_EQ(landmark.weights, InitialWeights(counts));
    EXPECT_EQ(landmark.weights.stereo, 0);
    EXPECT_THAT(thumbnail.jpeg, ::testing::StartsWith("\xff\xd8"));
    EXPECT_THAT(thumbnail.masks_png, ::testing::StartsWith("\x89PNG"));
  }
}

TEST(Landmarks, AreFoundWhereTheyAreAfterATurnAZoomAndDimming) {
  for (const LandmarkOptions& options : {LandmarkOptions(), LandmarkOptions::Paper()}) {
    LandmarkMap map;
    const Frame first = PhotographFrame("graf1.png");
    const Step added = LandmarkStream(map, options).See(first);
    const cv::Matx23f warp = cv::getRotationMatrix2D({310, 250}, 25, 0.8);
    Frame second;
    cv::warpAffine(first.color * 0.6, second.color, warp, first.grey.size());
    cv::cvtColor(second.color, second.grey, cv::COLOR_BGR2GRAY);

    const Step step = Recognise(map, second, options);
    EXPECT_GE(step.outcome.reports.size(),
              options.matching.top_down ? added.outcome.reports.size() - 1 : 2);
    for (const Sighting& sighting : step.matches.search.sightings) {
      const cv::Point2f was = CenterOf(sighting.matched().image_from_landmark);
      const cv::Point2f expected = warp * cv::Vec3f(was.x, was.y, 1);
      EXPECT_LT(cv::norm(CenterOf(sighting.image_from_landmark) - expected), 3);
    }
  }
}

TEST(Landmarks, AreNotFoundInOtherPhotographsOrAMirror) {
  LandmarkMap map;
  Frame frame = PhotographFrame("graf1.png");
  LandmarkStream(map).See(frame);
  LandmarkStream(map).See(PhotographFrame("leuvenA.jpg"));
  cv::flip(frame.grey, frame.grey, 1);

  EXPECT_THAT(Recognise(map, frame).outcome.reports, IsEmpty());
  for (const char* name : {"building.jpg", "aero1.jpg", "board.jpg", "left01.jpg"}) {
    EXPECT_THAT(Recognise(map, PhotographFrame(name)).outcome.reports, IsEmpty()) << name;
  }
}

TEST(Landmarks, OnlyTopDownSearchFindsWhatAttentionPassesOver) {
  const Gallery gallery;
  LandmarkMap map;
  gallery.Pass(map);
  LandmarkOptions options{.attention = {.max_winners = 1}};
  EXPECT_THAT(Recognise(map, gallery.View(), options).outcome.reports, SizeIs(6));

  options.matching.top_down = false;
  EXPECT_THAT(Recognise(map, gallery.View(), options).outcome.reports, SizeIs(1));
}

TEST(Landmarks, RangeTellsAThingFromALargerCopyFartherOff) {
  const Gallery gallery;
  LandmarkMap map;
  gallery.Pass(map);
  Frame frame = gallery.View();
  frame.depth_m *= 2;

  EXPECT_THAT(Recognise(map, frame).outcome.reports, IsEmpty());
  frame.depth_m.release();
  EXPECT_THAT(Recognise(map, frame).outcome.reports, SizeIs(6));
}

TEST(Landmarks, AStreamThatOnlyRecognisesChangesNothing) {
  LandmarkMap map;
  Gallery().Pass(map);

  EXPECT_TRUE(Recognise(map, Gallery().View(8)).outcome.changes.empty());
  EXPECT_TRUE(Recognise(map, PhotographFrame("leuvenA.jpg")).outcome.changes.empty());
}

TEST(Landmarks, ASightingRewritesTheWeightsButNotTheFeatures) {
  LandmarkMap map;
  const std::vector<Step> steps = Gallery().Pass(map);

  ASSERT_THAT(steps.back().outcome.changes.updates, SizeIs(6));
  for (const auto& [before, after] : steps.back().outcome.changes.updates) {
    EXPECT_EQ(after.sightings, before.sightings + 1);
    EXPECT_EQ(after.looks, before.looks);
    const auto report =
        std::ranges::find(steps.back().outcome.reports, after.id, &LandmarkReport::id);
    EXPECT_EQ(report->weights, after.weights);
  }
  EXPECT_NE(steps.back().outcome.reports[0].weights, steps.front().outcome.reports[0].weights);
}

TEST(Landmarks, TwoRobotsThatSeeANewThingAtOnceAddItOnce) {
  LandmarkMap map;
  LandmarkStream first(map);
  LandmarkStream second(map);
  const Frame frame = Gallery().View(0, 1);
  const Features features = ExtractSparseSift(frame.grey);
  const Step late = second.Look(frame, features);
  const std::size_t added = first.See(Gallery().View(4)).outcome.reports.size();

  ASSERT_FALSE(second.Commit(late));
  EXPECT_THAT(second.See(frame, features).outcome.changes.updates, SizeIs(added));
  EXPECT_THAT(map.shards.All(), SizeIs(added));
}

TEST(Landmarks, AScopeBeyondTheBudgetIsStillSearchedWithinAFewFrames) {
  LandmarkMap map;
  Gallery().Pass(map);
  for (const char* name : {"leuvenA.jpg", "building.jpg", "aero1.jpg", "board.jpg", "fruits.jpg"}) {
    for (int i = 0; i < 10; ++i) map.shards.NewId();  // So that the gallery's are not the newest.
    LandmarkStream(map).See(PhotographFrame(name));
  }
  LandmarkStream stream(map, {.matching = {.screening_budget = 4}});
  stream.See(Gallery{.exhibits = {}}.View());

  Step step;
  for (int i = 0; i < 10; ++i) {
    step = stream.See(Gallery().View(4 * (i % 2)));
    EXPECT_THAT(step.outcome.changes.additions, IsEmpty());
  }
  EXPECT_GT(step.matches.search.frames_to_cover, 3);
  EXPECT_THAT(step.outcome.reports, SizeIs(6));
}

TEST(Landmarks, AStreamSteersAttentionToTheWantedMeanCount) {
  LandmarkOptions options = LandmarkOptions::Paper();
  options.attention.wanted_winners = 3;
  LandmarkMap map;
  LandmarkStream stream(map, options);
  const std::array frames = {PhotographFrame("stuff.jpg"), PhotographFrame("home.jpg"),
                             PhotographFrame("fruits.jpg")};
  int winners = 0;
  for (int i = 0; i < 60; ++i) {
    const Step step = stream.See(frames[i % 3], Features());
    if (i >= 30) winners += step.matches.attention->winners;
  }
  EXPECT_NEAR(winners / 30.0, 3, 0.4);
}

TEST(Landmarks, TinyAndBlankFramesReportAndChangeNothing) {
  LandmarkMap map;
  Gallery().Pass(map);
  for (const LandmarkOptions& options : {LandmarkOptions(), LandmarkOptions::Paper()}) {
    LandmarkStream stream(map, options);
    stream.See(Gallery().View());
    for (const cv::Size size : {cv::Size(1, 1), {640, 2}, {320, 240}}) {
      const Step step = stream.See({.grey = cv::Mat1b::zeros(size)});
      EXPECT_THAT(step.outcome.reports, IsEmpty());
      EXPECT_TRUE(step.outcome.changes.empty());
    }
  }
}

TEST(LandmarkOptions, NamesChangeTheChosenRecipe) {
  ParameterReader reader({{"landmark_recipe", "paper"}, {"weights_alpha", "0.5"}});
  LandmarkOptions options;
  options.ReadFrom(reader);

  EXPECT_OK(reader.Finish());
  EXPECT_FALSE(options.matching.top_down);
  EXPECT_EQ(options.weights.alpha, 0.5);
}

}  // namespace
}  // namespace wayfix::testing
