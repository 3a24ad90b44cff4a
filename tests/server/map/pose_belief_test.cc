#include "server/map/pose_belief.h"

#include <cmath>

#include "tests/support/expect.h"

namespace wayfix::testing {
namespace {

constexpr PlaceId kWest{1};
constexpr PlaceId kEast{2};
constexpr PlaceId kYard{3};

// Two rooms that meet at x = 0, and a yard known only by a view at x = 20.
class PoseBeliefTest : public ::testing::Test {
 protected:
  const std::shared_ptr<const Topology> topology_ = std::make_shared<Topology>(Topology{{
      {kWest, {kWest, "west", {{-5, -5}, {0, -5}, {0, 5}, {-5, 5}}, {kEast}}},
      {kEast, {kEast, "east", {{0, -5}, {5, -5}, {5, 5}, {0, 5}}, {kWest}}},
      {kYard, {kYard, "yard"}},
  }});
  const PlaceFinder finder_{
      topology_, std::array{View{.place = kYard, .map_from_camera = Rigid3::FromPlanar(20, 0, 0)}}};
};

TEST_F(PoseBeliefTest, APointLiesInItsOutlineOrNearAView) {
  EXPECT_EQ(finder_.PlaceAt({-1, 0, 0}), kWest);
  EXPECT_EQ(finder_.PlaceAt({17, 1, 0}), kYard);
  EXPECT_FALSE(finder_.PlaceAt({10, 0, 0}));
}

TEST_F(PoseBeliefTest, AGaussianOnABoundarySplitsEvenly) {
  ASSERT_OK_AND_ASSIGN(const PoseBelief belief,
                       PoseBeliefFromGaussian({{}, cv::Matx66d::eye() * 0.25}, {}, finder_));
  EXPECT_DOUBLE_EQ(belief.WeightOf(kWest), 0.5);
  EXPECT_DOUBLE_EQ(belief.WeightOf(kEast), 0.5);
}

TEST_F(PoseBeliefTest, ParticlesCountByWeightAndByWhereTheCameraIs) {
  const std::array particles = {WeightedPose{Rigid3::FromPlanar(-3, 0, 0), 1},
                                WeightedPose{Rigid3::FromPlanar(-0.5, 0, 0), 3}};
  ASSERT_OK_AND_ASSIGN(const PoseBelief belief,
                       PoseBeliefFromParticles(particles, Rigid3::FromPlanar(1, 0, 0), finder_));
  EXPECT_EQ(belief.places.front().place, kEast);
  EXPECT_DOUBLE_EQ(belief.WeightOf(kEast), 0.75);
}

TEST_F(PoseBeliefTest, OnlyAConfidentOneRulesOutAndNeverANeighbour) {
  const PoseBelief sure = *PoseBeliefFromPlaces({{kWest, 1}});
  EXPECT_TRUE(RulesOut(sure, kYard, *topology_));
  EXPECT_FALSE(RulesOut(sure, kEast, *topology_));
  EXPECT_FALSE(RulesOut(*PoseBeliefFromPlaces({{kWest, 0.2}}), kYard, *topology_));
}

TEST_F(PoseBeliefTest, ImpossibleNumbersAreRefused) {
  EXPECT_TRUE(FailsWith(PoseBeliefFromPlaces({{kWest, std::nan("")}}), "a weight is nan"));
  EXPECT_TRUE(FailsWith(PoseBeliefFromGaussian({{}, -cv::Matx66d::eye()}, {}, finder_),
                        "negative variance"));
  EXPECT_TRUE(FailsWith(PoseBeliefFromParticles({}, {}, finder_), "no particles"));
}

}  // namespace
}  // namespace wayfix::testing
