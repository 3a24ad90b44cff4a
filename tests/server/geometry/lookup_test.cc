// Looking up keypoints and depths by position.

#include <limits>

#include <gmock/gmock.h>

#include "server/geometry/depth_lookup.h"
#include "server/geometry/guided_match.h"

namespace wayfix {
namespace {

using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

const std::vector<Keypoint> kKeypoints = {{.position = {0, 0}},
                                          {.position = {30, 30}},
                                          {.position = {33, 34}},
                                          {.position = {34, 34}},
                                          {.position = {99, 49}}};

TEST(KeypointGrid, VisitsThoseWithinTheRadiusAcrossCellsAndFromOutsideTheImage) {
  const KeypointGrid grid(kKeypoints, {100, 50});
  const auto near = [&](cv::Point2f center) {
    std::vector<int> found;
    grid.ForEachNear(center, 5, [&](int index) { found.push_back(index); });
    return found;
  };

  EXPECT_THAT(near({30, 30}), UnorderedElementsAre(1, 2));
  EXPECT_THAT(near({-3, -4}), UnorderedElementsAre(0));
  EXPECT_THAT(near({102, 53}), UnorderedElementsAre(4));
  EXPECT_THAT(near({1e30, std::numeric_limits<float>::quiet_NaN()}), IsEmpty());
}

TEST(MatchInWindow, TakesTheMostAlikeOfThoseThatAreNearAndAdmitted) {
  const KeypointGrid grid(kKeypoints, {100, 50});
  const std::vector<ShortDescriptor> descriptors = {{0}, {30}, {10}, {20}, {0}};
  const auto match = [&](float max_distance, int refused) {
    const auto found = MatchInWindow(ShortDescriptor{}, {{32, 32}, 5, max_distance}, grid,
                                     descriptors, [&](int index) { return index != refused; });
    return found ? found->frame : -1;
  };

  EXPECT_EQ(match(1, -1), 2);
  EXPECT_EQ(match(1, 2), 3);
  EXPECT_EQ(match(DescriptorDistance(ShortDescriptor{}, {15}), 2), -1);
}

TEST(DepthAt, BridgesSmallHolesAndPrefersTheNearerSideOfAnOutline) {
  cv::Mat1f depth_m(20, 40, 3.0F);
  depth_m.colRange(0, 10) = 1;
  depth_m(5, 20) = 0;
  depth_m(15, 20) = 3.03F;
  depth_m.colRange(30, 40) = 0;

  EXPECT_EQ(DepthAt(depth_m, {20, 5}), 3);
  EXPECT_EQ(DepthAt(depth_m, {20, 15}), 3.03F);
  EXPECT_EQ(DepthAt(depth_m, {10, 10}), 1);
  EXPECT_EQ(DepthAt(depth_m, {35, 10}), std::nullopt);
  EXPECT_EQ(DepthAt(depth_m, {-50, 10}), std::nullopt);
  EXPECT_EQ(DepthAt({}, {0, 0}), std::nullopt);
}

}  // namespace
}  // namespace wayfix
