#include "server/place/votes/vocabulary.h"

#include <algorithm>
#include <numeric>

#include <gmock/gmock.h>

#include "server/features/dense/working_image.h"
#include "server/place/votes/clustering.h"
#include "server/place/votes/profile.h"
#include "server/place/votes/pyramid.h"
#include "tests/support/photographs.h"

namespace wayfix {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

constexpr std::uint16_t kFlat = WordGrid::kFlat;

// Descriptors that each fill one of 16 separate runs of 8 numbers.
std::vector<std::int8_t> Stripes(const std::vector<int>& runs) {
  std::vector<std::int8_t> descriptors(runs.size() * kSiftDimensions);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    std::fill_n(&descriptors[i * kSiftDimensions + runs[i] * 8], 8, 62);
  }
  return descriptors;
}

// Merges the best pair, by Eq. 1 over all members, one merge at a time.
std::vector<int> PlainClusterSizes(const cv::Mat1d& descriptors, double similarity) {
  const cv::Mat1d dots = descriptors * descriptors.t() / (kDenseSiftLength * kDenseSiftLength);
  cv::Mat1d sums = dots.clone();
  std::vector<int> sizes(descriptors.rows, 1);
  for (;;) {
    double best = similarity;
    std::pair<int, int> pair;
    for (int a = 0; a < sums.rows; ++a) {
      for (int b = 0; b < a && sizes[a] > 0; ++b) {
        if (sizes[b] == 0 || sums(a, b) / sizes[a] / sizes[b] <= best) continue;
        best = sums(a, b) / sizes[a] / sizes[b];
        pair = {a, b};
      }
    }
    if (pair.first == 0) break;
    sums.row(pair.first) += sums.row(pair.second);
    sums.col(pair.first) += sums.col(pair.second);
    sizes[pair.first] += std::exchange(sizes[pair.second], 0);
  }
  std::erase(sizes, 0);
  std::ranges::sort(sizes, std::greater());
  return sizes;
}

TEST(Agglomerate, AgreesWithMergingOnePairAtATime) {
  DenseSift sift;
  sift.SetImage(WorkingImage(testing::PhotographFrame("building.jpg").grey));
  DenseFeatures features = sift.Describe({.step_px = 16});
  cv::Mat1d descriptors;
  cv::Mat(features.size(), kSiftDimensions, CV_8S, features.descriptors.data())
      .convertTo(descriptors, CV_64F);

  const std::vector<Cluster> clusters = Agglomerate(features.descriptors, 0.75);

  // Means are rounded to 8 bits, which may turn a close call.
  const std::vector<int> expected = PlainClusterSizes(descriptors, 0.75);
  ASSERT_GT(expected.front(), 4);
  EXPECT_NEAR(clusters.size(), expected.size(), 1);
  for (int i = 0; i < 10; ++i) EXPECT_NEAR(clusters[i].size, expected[i], 1) << i;
}

TEST(Agglomerate, JoinsManyIdenticalDescriptors) {
  const auto clusters = Agglomerate(Stripes(std::vector<int>(3000, 4)), 0.85);

  ASSERT_EQ(clusters.size(), 1);
  EXPECT_EQ(clusters[0].size, 3000);
}

TEST(Vocabulary, KeepsTheLargestClustersAndGivesFlatPatchesNoWord) {
  const Vocabulary vocabulary = Vocabulary::Train(Stripes({7, 2, 5, 2, 5, 2}), 2, 0.85);
  const DenseFeatures features{
      .grid = {3, 1}, .descriptors = Stripes({5, 2, 5}), .flat = {0, 0, 1}};

  EXPECT_EQ(vocabulary.centers(), Stripes({2, 5}));
  EXPECT_THAT(vocabulary.Assign(features).words, ElementsAre(1, 0, kFlat));
  EXPECT_EQ(vocabulary.Truncated(1).centers(), Stripes({2}));
}

TEST(Pyramid, CountsEachWordInTheWholeAndInItsQuarter) {
  const WordGrid grid{{4, 2}, {0, 0, 1, kFlat, 1, 0, 1, 1}};

  EXPECT_THAT(BuildPyramid(grid, {.words = 2, .levels = 1}),
              ElementsAre(3, 4, /*top*/ 2, 0, 0, 1, /*bottom*/ 1, 1, 0, 2));
}

TEST(Pyramid, EveryBinIsTheSumOfItsWordInTheFourCellsBelow) {
  const PyramidShape shape{.words = 5, .levels = 3};
  WordGrid grid{{39, 21}, std::vector<std::uint16_t>(39 * 21)};
  cv::RNG(1).fill(grid.words, cv::RNG::UNIFORM, 0, shape.words);

  const Pyramid pyramid = BuildPyramid(grid, shape);

  ASSERT_EQ(pyramid.size(), 5 * (1 + 4 + 16 + 64));
  for (int bin = 0; shape.FirstBinBelow(bin) < shape.bins(); ++bin) {
    const int first = shape.FirstBinBelow(bin) + bin % 5;
    EXPECT_EQ(pyramid[bin],
              pyramid[first] + pyramid[first + 5] + pyramid[first + 10] + pyramid[first + 15]);
  }
}

TEST(Profile, SharesAPatchBetweenTheCellsAroundIt) {
  // Sixteen words, one for each patch of a row across the middle. Word 7 is just left of centre.
  WordGrid grid{{16, 1}, std::vector<std::uint16_t>(16)};
  std::iota(grid.words.begin(), grid.words.end(), 0);

  const Profile profile = BuildProfile(grid, 16);

  // 512 sqrt(share / 16), with half to each of rows 1 and 2, and 29/32 to the middle column.
  EXPECT_EQ(profile[4 * 16 + 7], 86);
  EXPECT_EQ(profile[3 * 16 + 7], 28);
  EXPECT_EQ(profile[5 * 16 + 7], 0);
  EXPECT_NEAR(Similarity(profile, profile), 1, 0.02);
}

TEST(Profile, IsZeroWithoutWords) {
  EXPECT_THAT(BuildProfile({{1, 1}, {kFlat}}, 3), Each(0));
  EXPECT_THAT(BuildProfile({}, 3), Each(0));
}

}  // namespace
}  // namespace wayfix
