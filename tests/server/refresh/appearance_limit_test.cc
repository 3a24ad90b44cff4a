#include "server/refresh/appearance_limit.h"

#include <chrono>

#include <gmock/gmock.h>

namespace wayfix {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Optional;

constexpr ViewId kAllTrained{100};

// The first view of a pass that has the view's number.
RefreshedView VisitAt(std::uint64_t id, double x_m, int helped_s = 0, double yaw_rad = 0) {
  return {.id = {id},
          .pass = {id},
          .map_from_camera = Rigid3::FromPlanar(x_m, 0, yaw_rad),
          .helped = std::chrono::seconds(helped_s)};
}

TEST(AppearanceLimit, ASpotHasRoomForThreeVisits) {
  const std::vector kept = {VisitAt(1, 0), VisitAt(2, 0.1)};

  EXPECT_THAT(MakeRoomFor(VisitAt(9, 0), kAllTrained, kept), Optional(IsEmpty()));
}

TEST(AppearanceLimit, AFourthVisitReplacesTheOneThatHelpedLongestAgo) {
  const std::vector kept = {VisitAt(1, 0, 30), VisitAt(2, 0, 10), VisitAt(3, 0, 20)};

  EXPECT_THAT(MakeRoomFor(VisitAt(9, 0), kAllTrained, kept), Optional(ElementsAre(ViewId{2})));
}

TEST(AppearanceLimit, AVisitGoesWholeAndCountsByItsMostHelpfulView) {
  std::vector kept = {VisitAt(1, 0, 5), VisitAt(2, 0, 10), VisitAt(3, 0, 20), VisitAt(4, 0.2, 30),
                      VisitAt(5, 0.2, 1)};
  kept[3].pass = kept[0].pass;
  kept[4].pass = kept[1].pass;

  EXPECT_THAT(MakeRoomFor(VisitAt(9, 0), kAllTrained, kept),
              Optional(ElementsAre(ViewId{2}, ViewId{5})));
}

TEST(AppearanceLimit, LapsOfOnePassAreSeparateVisits) {
  std::vector kept = {VisitAt(1, 0, 1), VisitAt(2, 0, 2), VisitAt(3, 0, 3), VisitAt(9, 0)};
  for (int lap = 0; lap < 4; ++lap) {
    kept[lap].pass = {1};
    kept[lap].index = 50 * lap;
  }

  EXPECT_THAT(MakeRoomFor(kept.back(), kAllTrained, std::span(kept).first(3)),
              Optional(ElementsAre(ViewId{1})));
}

TEST(AppearanceLimit, AnotherPositionOrDirectionIsAnotherSpot) {
  const std::vector kept = {VisitAt(1, 0), VisitAt(2, 0), VisitAt(3, 0)};

  EXPECT_THAT(MakeRoomFor(VisitAt(9, 0.6), kAllTrained, kept), Optional(IsEmpty()));
  EXPECT_THAT(MakeRoomFor(VisitAt(9, 0, 0, 0.6), kAllTrained, kept), Optional(IsEmpty()));
}

TEST(AppearanceLimit, WithoutPosesASpotIsASurveyedView) {
  const auto at = [](std::uint64_t id, std::uint64_t spot) {
    return RefreshedView{.id = {id}, .pass = {id}, .spot = {spot}, .helped = Timestamp(id)};
  };
  const std::vector kept = {at(11, 7), at(12, 7), at(13, 7)};

  EXPECT_THAT(MakeRoomFor(at(19, 7), kAllTrained, kept), Optional(ElementsAre(ViewId{11})));
  EXPECT_THAT(MakeRoomFor(at(19, 8), kAllTrained, kept), Optional(IsEmpty()));
}

TEST(AppearanceLimit, ASecondRobotAddsNothingWhereTheFirstOnesViewAwaitsTraining) {
  const std::vector kept = {VisitAt(5, 0)};

  EXPECT_EQ(MakeRoomFor(VisitAt(9, 0), /*known_up_to=*/{4}, kept), std::nullopt);
  EXPECT_THAT(MakeRoomFor(VisitAt(9, 0), /*known_up_to=*/{5}, kept), Optional(IsEmpty()));
}

}  // namespace
}  // namespace wayfix
