#include "server/geometry/ransac.h"

#include <utility>
#include <vector>

#include <gmock/gmock.h>

namespace wayfix {
namespace {

TEST(Ransac, FindsTheLineThatAThirdOfThePointsLieOnAndRepeatsItsDraws) {
  cv::RNG random(1);
  std::vector<cv::Point2d> points(60);
  for (int x = 0; x < 60; ++x) points[x] = cv::Point2d(x, x % 3 == 2 ? 2 * x + 1 : random(200));
  std::vector<std::array<int, 2>> drawn;
  const auto fit = [&] {
    return Ransac<2>(
        60, {.ranked = false},
        [&](std::array<int, 2> sample) {
          drawn.push_back(sample);
          const cv::Point2d& a = points[sample[0]];
          const cv::Point2d step = points[sample[1]] - a;
          return std::optional(cv::Vec2d(step.y / step.x, a.y - a.x * step.y / step.x));
        },
        [&](const cv::Vec2d& line) {
          return static_cast<int>(std::ranges::count_if(points, [&](cv::Point2d p) {
            return std::abs(line[0] * p.x + line[1] - p.y) < 0.1;
          }));
        });
  };

  const auto found = fit();
  const auto first_draws = std::exchange(drawn, {});
  fit();

  ASSERT_TRUE(found);
  EXPECT_EQ(found->model, cv::Vec2d(2, 1));
  EXPECT_GE(found->inliers, 20);
  EXPECT_EQ(drawn, first_draws);
  for (const auto& [a, b] : drawn) EXPECT_NE(a, b);
}

TEST(Ransac, TakesSingleRankedDataInOrderAndStopsOnceItIsSure) {
  std::vector<int> drawn;
  const auto found = Ransac<1>(
      10, {.clean_samples = 2},
      [&](std::array<int, 1> sample) { return std::optional(drawn.emplace_back(sample[0])); },
      [](int model) { return model == 1 ? 5 : 1; });

  // With half the data inliers, two clean samples are expected among four.
  EXPECT_THAT(drawn, ::testing::ElementsAre(0, 1, 2, 3));
  EXPECT_EQ(found->model, 1);
}

TEST(Ransac, GivesNothingUnlessAModelExplainsMoreThanItsOwnSample) {
  const auto solve = [](std::array<int, 2> sample) { return std::optional(sample[0]); };

  EXPECT_FALSE(Ransac<2>(10, {}, solve, [](int) { return 2; }));
  EXPECT_FALSE(Ransac<2>(1, {}, solve, [](int) { return 3; }));
  EXPECT_TRUE(Ransac<2>(10, {}, solve, [](int) { return 3; }));
}

}  // namespace
}  // namespace wayfix
