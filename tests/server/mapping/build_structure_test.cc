#include "server/mapping/build_structure.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "server/mapping/median.h"
#include "tests/server/mapping/aisle.h"
#include "tests/support/expect.h"

namespace wayfix {
namespace {

using testing::Aisle;

constexpr PassId kFirst{1};
constexpr PassId kSecond{2};

Rigid3 Adjusted(const Aisle& aisle, const SolvedViews& solved, ViewId id) {
  return *aisle.view(id).map_from_camera * solved.at(id).given_from_adjusted;
}

double ErrorM(const Aisle& aisle, const SolvedViews& solved, ViewId id) {
  return cv::norm(Adjusted(aisle, solved, id).translation - aisle.truth(id).translation);
}

double MedianErrorM(const Aisle& aisle, const SolvedViews& solved) {
  std::vector<double> errors;
  for (const auto& [id, view] : solved) errors.push_back(ErrorM(aisle, solved, id));
  return MedianOf(errors);
}

int SharedTracks(const ViewPoints& a, const ViewPoints& b) {
  std::set<std::uint64_t> tracks;
  for (const ViewPoint& point : a.seen.points) tracks.insert(point.track);
  return std::ranges::count_if(b.seen.points, [&](const ViewPoint& point) {
    return point.track != 0 && tracks.contains(point.track);
  });
}

TEST(BuildStructure, PutsPointsOnTheWallsWithoutDepthAndKeepsFarOnesForTheHeading) {
  Aisle aisle;
  aisle.Drive(kFirst, 0, 20, /*jitter=*/0);

  ASSERT_OK_AND_ASSIGN(const SolvedViews solved, BuildStructure(aisle.Input(), {}));

  const ViewId middle{10};
  int near = 0;
  int far = 0;
  for (const ViewPoint& point : aisle.points(solved.at(middle)).seen.points) {
    const cv::Vec3d in_map = Adjusted(aisle, solved, middle) * cv::Vec3d(point.position);
    if (in_map[0] > 30) {
      ++far;
      EXPECT_GT(point.range_sigma_share, 0.1);
    } else {
      ++near;
      EXPECT_NEAR(std::abs(in_map[1]) / Aisle::kHalfWidthM, 1, 0.01 + 3 * point.range_sigma_share);
    }
  }
  EXPECT_GT(near, 150);
  EXPECT_GT(far, 10);
  EXPECT_LT(solved.at(middle).reprojection_error_px, 0.5);
  EXPECT_NEAR(solved.at(middle).covisible.front().value, 10, 1);
  EXPECT_FALSE(aisle.points(solved.at(middle)).shades.empty());
}

TEST(BuildStructure, RemovesAParticleFiltersJitter) {
  Aisle aisle;
  aisle.Drive(kFirst, 0, 60, /*jitter=*/1);

  ASSERT_OK_AND_ASSIGN(const SolvedViews solved, BuildStructure(aisle.Input(), {}));

  // The given poses' median error is 5.9 cm.
  EXPECT_LT(MedianErrorM(aisle, solved), 0.025);
  for (const auto& [id, view] : solved) EXPECT_LT(ErrorM(aisle, solved, id), 3 * view.sigma_m);
}

TEST(BuildStructure, OneWildPoseMovesNoOtherView) {
  Aisle aisle;
  aisle.Drive(kFirst, 0, 10, /*jitter=*/0);
  const ViewId wild = aisle.Add(kFirst, Aisle::CameraAt(2), Aisle::CameraAt(2, 0.4));
  aisle.Drive(kFirst, 2.2, 10, /*jitter=*/0);

  ASSERT_OK_AND_ASSIGN(const SolvedViews solved, BuildStructure(aisle.Input(), {}));

  EXPECT_TRUE(solved.at(wild).points);
  for (const auto& [id, view] : solved) EXPECT_LT(ErrorM(aisle, solved, id), 0.02) << id.value;
}

TEST(BuildStructure, JoinsTwoRunsThatDisagreeBy20CmAndAdmitsTheDoubt) {
  Aisle aisle;
  aisle.Drive(kFirst, 0, 20, /*jitter=*/0);
  aisle.Drive(kSecond, 0, 20, /*jitter=*/0, /*offset=*/{0, 0.2, 0});

  ASSERT_OK_AND_ASSIGN(const SolvedViews solved, BuildStructure(aisle.Input(), {}));

  const ViewId first{10};
  const ViewId second{30};
  EXPECT_LT(cv::norm(Adjusted(aisle, solved, first).translation -
                     Adjusted(aisle, solved, second).translation),
            0.025);
  EXPECT_GT(SharedTracks(aisle.points(solved.at(first)), aisle.points(solved.at(second))), 100);
  EXPECT_GT(3 * solved.at(first).sigma_m, 0.1);
}

TEST(BuildStructure, ANewPassJoinsItsNeighboursWithoutDraggingThemAndLeavesTheRestAlone) {
  Aisle aisle;
  aisle.Drive(kFirst, 0, 100, /*jitter=*/0);
  ASSERT_OK_AND_ASSIGN(const SolvedViews before, BuildStructure(aisle.Input(), {}));
  aisle.Drive(kSecond, 0.1, 10, /*jitter=*/0, /*offset=*/{0, 0.2, 0});

  ASSERT_OK_AND_ASSIGN(const SolvedViews after, BuildStructure(aisle.Input(), before));

  for (const auto& [id, view] : after) EXPECT_LT(ErrorM(aisle, after, id), 0.02) << id.value;
  for (ViewId id{60}; id.value <= 100; ++id.value) {
    EXPECT_EQ(after.at(id).points, before.at(id).points);
  }
  EXPECT_GT(SharedTracks(aisle.points(after.at({5})), aisle.points(after.at({105}))), 100);
}

TEST(BuildStructure, TracksRunOnAcrossTheBordersOfSteps) {
  Aisle aisle;
  aisle.Drive(kFirst, 0, 80, /*jitter=*/1);
  MappingInput input = aisle.Input();
  input.options.max_step_views = 20;

  ASSERT_OK_AND_ASSIGN(const SolvedViews solved, BuildStructure(input, {}));

  EXPECT_LT(MedianErrorM(aisle, solved), 0.04);
  for (ViewId id{1}; id.value < 80; ++id.value) {
    EXPECT_GT(SharedTracks(aisle.points(solved.at(id)), aisle.points(solved.at({id.value + 1}))),
              80)
        << id.value;
  }
}

TEST(BuildStructure, AViewThatTurnsOnTheSpotTakesItsNeighboursPoints) {
  Aisle aisle;
  aisle.Drive(kFirst, 0, 10, /*jitter=*/0);
  ViewId last;
  for (int i = 1; i <= 4; ++i) {
    const Rigid3 pose = Aisle::CameraAt(1.8, 0, 0.15 * i);
    last = aisle.Add(kFirst, pose, pose);
  }

  ASSERT_OK_AND_ASSIGN(const SolvedViews solved, BuildStructure(aisle.Input(), {}));

  EXPECT_GT(aisle.points(solved.at(last)).seen.points.size(), 50);
}

TEST(BuildStructure, ACameraThatNeverMovesMakesNoKeyframeHoweverItsPosesJitter) {
  Aisle aisle;
  for (int i = 0; i < 20; ++i) {
    aisle.Add(kFirst, Aisle::CameraAt(0),
              Aisle::CameraAt(0.05 * std::sin(i), 0.05 * std::cos(3 * i)));
  }

  ASSERT_OK_AND_ASSIGN(const SolvedViews solved, BuildStructure(aisle.Input(), {}));

  EXPECT_EQ(solved.size(), 20);
  for (const auto& [id, view] : solved) EXPECT_FALSE(view.points) << id.value;
}

TEST(BuildStructure, ALoneViewGetsPointsOnceAnotherArrives) {
  Aisle aisle;
  aisle.Drive(kFirst, 0, 1, /*jitter=*/0);
  ASSERT_OK_AND_ASSIGN(const SolvedViews alone, BuildStructure(aisle.Input(), {}));
  aisle.Drive(kSecond, 0.6, 1, /*jitter=*/0);

  ASSERT_OK_AND_ASSIGN(const SolvedViews both, BuildStructure(aisle.Input(), alone));

  EXPECT_FALSE(alone.at({1}).points);
  EXPECT_TRUE(both.at({1}).points);
}

TEST(BuildStructure, DepthThatIsThreePercentLongDoesNotStretchTheMap) {
  Aisle aisle;
  aisle.Drive(kFirst, 0, 50, /*jitter=*/0, /*offset=*/{}, /*depth_scale=*/1.03);

  ASSERT_OK_AND_ASSIGN(const SolvedViews solved, BuildStructure(aisle.Input(), {}));

  // Each end would be 15 cm off.
  for (const auto& [id, view] : solved) EXPECT_LT(ErrorM(aisle, solved, id), 0.02) << id.value;
}

TEST(BuildStructure, StopsInTheMiddleOfAnAdjustmentWhenTold) {
  Aisle aisle;
  aisle.Drive(kFirst, 0, 20, /*jitter=*/1);
  MappingInput input = aisle.Input();
  int last_done = 0;
  input.proceed = [&](std::string_view /*stage*/, int done, int /*total*/) {
    last_done = done;
    return done >= 1 ? Cancelled("enough") : absl::OkStatus();
  };

  EXPECT_TRUE(testing::FailsWith(BuildStructure(input, {}), "enough"));
  EXPECT_EQ(last_done, 1);
}

}  // namespace
}  // namespace wayfix
