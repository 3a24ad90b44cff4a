#include <cmath>

#include <gmock/gmock.h>
#include <opencv2/imgproc.hpp>

#include "server/features/dense/working_image.h"
#include "server/features/kernels/instruction_set.h"
#include "server/model/view_parts.h"
#include "server/place/views/fixed_parts.h"
#include "server/place/views/view_index.h"
#include "tests/server/place/views/sketched_route.h"
#include "tests/server/training/view_set.h"

namespace wayfix {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using testing::PanAcross;

constexpr int kSide = 16;

// A square of patches cut from an endless wall of random ones, whose look depends on the `wall`.
Patches Window(int wall, int left) {
  Patches patches{.grid = {.width = kSide, .height = kSide, .focal = 40}};
  for (std::int16_t y = 0; y < kSide; ++y) {
    for (std::int16_t x = 0; x < kSide; ++x) {
      std::array<float, kPatchDimensions> direction;
      cv::RNG(Digest::Of(fmt::format("{} {} {}", wall, left + x, y)).words[0])
          .fill(direction, cv::RNG::NORMAL, 0, 1);
      patches.positions.push_back({x, y});
      patches.rarities.push_back(1);
      patches.descriptors.resize(patches.descriptors.size() + kPatchDimensions);
      QuantizeDirection(direction, &*(patches.descriptors.end() - kPatchDimensions));
    }
  }
  return patches;
}

Alignment Align(const Patches& frame, const Patches& view) {
  return {Probes(frame), PackedPatches(view)};
}

TEST(Alignment, ScoresTheLogarithmOfThePatchesThatMoveTogether) {
  // Half of the patches are probes, and each counts for 1.35.
  EXPECT_NEAR(Align(Window(1, 0), Window(1, 0)).score(), std::log1p(1.35 * 128), 0.01);
  EXPECT_NEAR(Align(Window(1, 8), Window(1, 0)).score(), std::log1p(1.35 * 64), 0.05);
  EXPECT_LT(Align(Window(2, 0), Window(1, 0)).score(), kUsualChance);
}

TEST(Alignment, CommonPatchesCountForLess) {
  Patches view = Window(1, 0);
  std::ranges::fill(view.rarities, 0.25F);
  EXPECT_NEAR(Align(Window(1, 0), view).score(), std::log1p(1.35 * 32), 0.01);
}

TEST(Alignment, AFrameThatLooksFurtherRightHasTurnedClockwise) {
  EXPECT_NEAR(Align(Window(1, 4), Window(1, 0)).HeadingOffsetRad(), -std::atan(4 / 40.0), 0.01);
}

TEST(Alignment, NoPatchesScoreNothing) {
  EXPECT_EQ(Align({}, Window(1, 0)).score(), 0);
  EXPECT_EQ(Align(Window(1, 0), {}).score(), 0);
}

TEST(Patches, AreReadBackAndRefusedWhenCut) {
  const std::string bytes = SerializePatches(Window(1, 0));
  EXPECT_EQ(ParsePatches(bytes)->descriptors, Window(1, 0).descriptors);
  EXPECT_TRUE(absl::IsDataLoss(ParsePatches(bytes.substr(0, bytes.size() - 1)).status()));
}

TEST(FrameCode, CountsOnlyItsLargeNumbersOnEveryInstructionSet) {
  FrameCode frame{.counted = 8};
  frame.counts[200] = 0xFF;
  ViewCode view{};
  view[200] = 0xF03;  // Two of the eight differ, and four that do not count.
  for (const InstructionSet set : SupportedInstructionSets()) {
    const ScopedInstructionSet forced(set);
    EXPECT_EQ(frame.Similarity(view), (6 - 2) / 8.0F);
  }
}

TEST(FixedParts, AreRemovedOnlyFromPicturesThatShowThem) {
  constexpr int kBumper = 3 * kSide;
  std::vector<Patches> pictures;
  for (int wall = 1; wall <= 24; ++wall) {
    std::copy_n(Window(0, 0).descriptors.begin(), kBumper * kPatchDimensions,
                pictures.emplace_back(Window(wall, 0)).descriptors.begin());
  }
  const std::vector parts = {FindFixedPart(pictures).value()};
  Patches from_another_camera = Window(30, 0);

  RemoveFixedParts(parts, pictures[0]);
  RemoveFixedParts(parts, from_another_camera);

  EXPECT_EQ(pictures[0].size(), kSide * kSide - kBumper);
  EXPECT_EQ(from_another_camera.size(), kSide * kSide);
  EXPECT_FALSE(FindFixedPart(std::vector(24, Window(1, 0)))) << "the camera stood still";
}

TEST(ShowsAnything, IsFalseForNoiseAndTrueForADimScene) {
  const auto shows = [](const cv::Mat1b& grey) {
    return ShowsAnything({.grey = grey}, WorkingImage(grey));
  };
  cv::Mat1b noise(240, 320);
  cv::RNG(1).fill(noise, cv::RNG::NORMAL, 20, 4);
  EXPECT_FALSE(shows(noise));
  EXPECT_TRUE(shows(PanAcross(1, 0).grey / 12));
}

TEST(ViewEncoder, KnowsASceneInAnotherLightAfterBeingStored) {
  std::vector<Frame> sample(18);
  for (int i = 0; i < 18; ++i) sample[i] = PanAcross(1 + i % 6, i / 18.0);
  testing::MemoryPartStore parts;
  Manifest manifest;
  ASSERT_TRUE(WriteViewEncoder(ViewEncoder::Train(sample, 18), parts, manifest).ok());
  const ViewEncoder encoder = ReadViewEncoder(manifest, parts).value();
  Frame dusk = PanAcross(3, 0.3);
  dusk.grey = dusk.grey / 3 + 10;
  const Encoding frame = encoder.Encode(dusk);
  const Encoding same = encoder.Encode(sample[2]);

  for (const int other : {0, 1, 3, 4, 5}) {
    const Encoding elsewhere = encoder.Encode(sample[other]);
    EXPECT_GT(frame.code.Similarity(same.code.signs),
              frame.code.Similarity(elsewhere.code.signs) + 0.1);
    EXPECT_GT(Align(frame.patches, same.patches).score(),
              Align(frame.patches, elsewhere.patches).score() + 1);
  }
}

using testing::SketchedRoute;

TEST(RouteGraph, JoinsViewsThatLookTheSameAndStopsAtAPassesEnd) {
  SketchedRoute sketch;
  sketch.AddPass({1, 1, 1, 2});
  sketch.AddPass({3, 3});
  sketch.records[1].code = sketch.records[0].code;
  const ViewIndex index = sketch.Index();
  const RouteGraph& route = index.route();

  EXPECT_EQ(route.size(), 5);
  EXPECT_EQ(route.StationOfView(1), 0);
  EXPECT_EQ(route.Step(0, 2), 2);
  EXPECT_EQ(route.Step(0, 3), kNoStation);
  EXPECT_THAT(route.NeighboursOf({1}), ElementsAre(PlaceId{2}));
  EXPECT_THAT(route.NeighboursOf({3}), IsEmpty());
}

TEST(RouteGraph, LookalikesInOnePlaceAreOneLocation) {
  SketchedRoute sketch;
  sketch.AddPass({1, 1, 1, 1});
  sketch.AddPass({1, 1, 1, 1});
  sketch.MakeAlike(1, 6);
  const ViewIndex index = sketch.Index();
  EXPECT_THAT(index.route().Around(1, 1), ElementsAre(0, 1, 2));
  // Crossing to the other pass counts as two steps.
  EXPECT_THAT(index.route().Around(1, 3), ElementsAre(0, 1, 2, 3, 5, 6, 7));
}

TEST(RouteGraph, ChainsOnlyPassesWhosePicturesShowAnOrder) {
  for (const bool in_order : {true, false}) {
    testing::SketchedRoute sketch;
    sketch.AddPass(std::vector<std::uint64_t>(80, 1), in_order);
    EXPECT_EQ(sketch.Index().route()[10].next, in_order ? 11 : kNoStation);
  }
}

TEST(RouteGraph, ChainsALongPassOfWhichOnlyAFewPicturesOverlap) {
  // One picture in four is like the one before, so about 62% are nearer to the next.
  SketchedRoute sketch;
  sketch.AddPass(std::vector<std::uint64_t>(1000, 1), /*in_order=*/false);
  for (int view = 4; view < 1000; view += 4) {
    std::copy_n(sketch.records[view - 1].code.begin(), kCodeWords / 4,
                sketch.records[view].code.begin());
  }
  EXPECT_EQ(sketch.Index().route()[0].next, 1);
}

TEST(RouteGraph, UnorderedPlacesMeetWhereAFewPhotographsAreAlikeAndAreCopiesWhereManyAre) {
  for (const int alike : {2, 30}) {
    testing::SketchedRoute sketch;
    for (const std::uint64_t place : {1, 2})
      sketch.AddPass(std::vector(40, place), /*in_order=*/false);
    for (int view = 0; view < alike; ++view) {
      sketch.MakeAlike(view, 40 + view);
      sketch.MakeAlike(40 + view, view);
    }
    const ViewIndex index = sketch.Index();
    EXPECT_THAT(alike == 2 ? index.route()[0].same_spot : index.route()[0].twins, ElementsAre(40));
  }
}

TEST(RouteGraph, MeasuresAPosedPassInMetres) {
  testing::SketchedRoute sketch;
  sketch.AddPass({1, 1, 1});
  sketch.views[0].map_from_camera = Rigid3::FromPlanar(0, 0, 0);
  sketch.views[1].map_from_camera = Rigid3::FromPlanar(3, 4, 0);
  sketch.views[2].map_from_camera = Rigid3::FromPlanar(3, 4, 0.5);
  const ViewIndex index = sketch.Index();
  EXPECT_NEAR(index.route()[2].along, 5.5, 1e-9);
  EXPECT_NEAR(index.route()[1].spacing, 2.75, 1e-9);
}

TEST(RouteGraph, APassThatComesBackToAPoseIsAtOneSpotWhateverItsLabels) {
  for (const double apart_m : {0.5, 2.0}) {
    SketchedRoute sketch;
    std::vector<std::uint64_t> places(20, 1);
    places.resize(40, 2);
    sketch.AddPass(places);
    for (int i = 0; i < 40; ++i)
      sketch.views[i].map_from_camera = Rigid3::FromPlanar(i % 20, i < 20 ? 0 : apart_m, 0);
    sketch.MakeAlike(10, 30);
    EXPECT_EQ(sketch.Index().route()[10].same_spot.size(), apart_m < 1 ? 1 : 0);
  }
}

TEST(RouteGraph, LinksARevisitThatIsNoBetterThanTheSitesInflatedChance) {
  for (const double apart_m : {0.1, 1.5}) {
    testing::SketchedRoute sketch;
    std::vector<std::uint64_t> places(20, 1);
    places.resize(40, 2);
    sketch.AddPass(places);
    for (int i = 0; i < 40; ++i) {
      sketch.views[i].map_from_camera = Rigid3::FromPlanar(i % 20, i < 20 ? 0 : apart_m, 0);
    }
    sketch.MakeAlike(10, 30);
    sketch.records[10].survey.chance = sketch.records[10].survey.lookalike_scores[0];

    EXPECT_EQ(sketch.Index().route()[10].same_spot,
              apart_m < 1 ? std::vector{30} : std::vector<int>());
  }
}

TEST(RouteGraph, LookalikesElsewhereAreTwinsOnlyIfTheyRunSideBySide) {
  SketchedRoute sketch;
  sketch.AddPass({1, 1, 1, 1, 1});
  sketch.AddPass({2, 2, 2, 2, 2});
  sketch.MakeAlike(2, 7);
  EXPECT_THAT(sketch.Index().route()[2].twins, IsEmpty());

  sketch.MakeAlike(1, 6);
  sketch.MakeAlike(3, 8);
  EXPECT_THAT(sketch.Index().route()[2].twins, ElementsAre(7));
}

TEST(ViewIndex, FindsANoisyCodeAmongMoreStationsThanItComparesInFull) {
  SketchedRoute sketch;
  sketch.AddPass(std::vector<std::uint64_t>(2000, 1));
  ViewCode code = sketch.records[1234].code;
  for (std::uint64_t& word : code) word ^= 0xFF'FFFF;  // 24 bits of each 64.

  const std::vector<Hit> hits = sketch.Index().Shortlist(FrameCode::OfView(code), 5);

  ASSERT_EQ(hits.size(), 5);
  EXPECT_EQ(hits[0].station, 1234);
  EXPECT_EQ(hits[0].similarity, (40 - 24) / 64.0F);
}

TEST(UndoUpright, LeadsBackToThePixelThatWasMoved) {
  Frame frame{.grey = cv::Mat1b(480, 640, std::uint8_t{0})};
  const cv::Point spot(380, 270);
  cv::circle(frame.grey, spot, 4, 255, cv::FILLED);
  const std::optional<Pinhole> calibrated = Pinhole{{640, 480}, 500, 500, 300, 250};

  for (const std::optional<Pinhole>& pinhole : {calibrated, {}}) {
    frame.pinhole = pinhole;
    for (const Warp& warp : {Warp{}, {.roll_rad = 1.57F}, {-0.3F, 1.4F, 0.2F}}) {
      const UprightImage image = MakeUpright(frame, WorkingImage(frame.grey), 250, warp);
      const cv::Moments moments = cv::moments(image.grey);
      const cv::Point2f moved(moments.m10 / moments.m00, moments.m01 / moments.m00);

      const cv::Point2f back =
          UndoUpright(moved - image.center_px, frame.grey.size(), pinhole, 250, warp);
      EXPECT_LT(cv::norm(back - cv::Point2f(spot)), 1.5);
    }
  }
}

}  // namespace
}  // namespace wayfix
