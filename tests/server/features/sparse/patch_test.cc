// The vector kernels against plain references, on every instruction set.

#include "server/features/sparse/patch.h"

#include <cmath>
#include <memory>
#include <numbers>

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

#include "server/features/kernels/instruction_set.h"
#include "server/features/sparse/extrema.h"
#include "tests/support/photographs.h"

namespace wayfix::sift {
namespace {

cv::Mat1f LevelOf(const Octave& octave, int level) {
  return cv::Mat1s(octave.height, octave.width, octave.Row(level, 0), octave.stride * 2);
}

Descriptor DescribePlainly(const Patch& patch) {
  const auto at = [&](int x, int y) { return patch.values[y * kPatchSide + x]; };
  const auto share = [](int sample, int cell) {
    return std::max(0, 3 - std::abs(sample - 3 * (cell + 1)));
  };
  cv::Mat1d cells(16, 8, 0.0);
  for (int y = 1; y < 15; ++y) {
    for (int x = 1; x < 15; ++x) {
      const cv::Vec2d gradient(at(x + 1, y) - at(x - 1, y), at(x, y + 1) - at(x, y - 1));
      const double weight = std::exp(-(std::pow(x - 7.5, 2) + std::pow(y - 7.5, 2)) / 72);
      for (int direction = 0; direction < 8; ++direction) {
        const double angle = direction * std::numbers::pi / 4;
        const double along = gradient.dot({std::cos(angle), std::sin(angle)});
        const double across = gradient.dot({-std::sin(angle), std::cos(angle)});
        for (int cell = 0; cell < 16; ++cell) {
          cells(cell, direction) += weight * share(x, cell % 4) * share(y, cell / 4) *
                                    std::max(0.0, along - std::abs(across));
        }
      }
    }
  }
  cells = cv::min(cells, 0.2 * cv::norm(cells));
  const double sum = cv::sum(cells)[0];
  Descriptor descriptor;
  std::ranges::transform(cells, descriptor.begin(), [sum](double value) {
    return cv::saturate_cast<schar>(kDescriptorLength * std::sqrt(value / sum));
  });
  return descriptor;
}

class SiftKernels : public ::testing::TestWithParam<InstructionSet> {
 protected:
  SiftKernels() {
    // An odd size, so that rows end within a vector.
    space_.Build(testing::PhotographFrame("graf1.png").grey(cv::Rect(100, 100, 203, 151)));
  }

  ScopedInstructionSet forced_{GetParam()};
  ScaleSpace space_;
};

TEST_P(SiftKernels, EachLevelIsAGaussianBlurOfTheOneBefore) {
  ASSERT_EQ(space_.octaves().size(), 3);
  for (const Octave& octave : space_.octaves()) {
    for (int level = 1; level < Octave::kLevels; ++level) {
      const double sigma =
          std::sqrt(std::pow(LevelSigma(level), 2) - std::pow(LevelSigma(level - 1), 2));
      cv::Mat1f expected;
      cv::GaussianBlur(LevelOf(octave, level - 1), expected, {}, sigma, 0, cv::BORDER_REPLICATE);
      EXPECT_LT(cv::norm(LevelOf(octave, level), expected, cv::NORM_INF) / kUnitsPerLog, 0.002);
    }
  }
}

TEST_P(SiftKernels, PeaksAreTheDifferencesThatNoNeighbourExceeds) {
  constexpr std::int16_t kThreshold = 20;
  const Octave& octave = space_.octaves()[0];
  const auto difference = [&](int level, int x, int y) {
    return octave.Row(level + 1, y)[x] - octave.Row(level, y)[x];
  };
  std::size_t count = 0;
  for (int y = 1; y < octave.height - 1; ++y) {
    std::vector<int> expected;
    for (int x = 1; x < octave.width - 1; ++x) {
      int low = -kThreshold;
      int high = kThreshold;
      for (int k = 0; k < 27; ++k) {
        const int neighbour = difference(k / 9, x + k % 3 - 1, y + k / 3 % 3 - 1);
        low = std::min(low, neighbour);
        high = std::max(high, neighbour);
      }
      if (difference(1, x, y) == low || difference(1, x, y) == high) expected.push_back(x);
    }
    std::vector<int> columns;
    FindPeakColumns(octave, 1, y, kThreshold, columns);
    std::erase_if(columns, [&](int x) { return x < 1 || x >= octave.width - 1; });
    ASSERT_EQ(columns, expected) << "row " << y;
    count += expected.size();
  }
  EXPECT_GT(count, 20);
}

TEST_P(SiftKernels, PatchesAreBilinearSamplesEvenPastTheEdge) {
  const Octave& octave = space_.octaves()[0];
  const cv::Mat1f level = LevelOf(octave, 2);
  for (const cv::Point2f centre : {cv::Point2f(90.3, 70.8), {2, 3}, {201, 149}}) {
    const Patch patch = SamplePatch(
        octave, {.level = 2, .x = centre.x, .y = centre.y, .spacing = 1.7, .angle = 0.9});
    const cv::Point2f across = 1.7 * cv::Point2f(std::cos(0.9), std::sin(0.9));
    const cv::Point2f down(-across.y, across.x);
    for (int y = 0; y < kPatchSide; ++y) {
      for (int x = 0; x < kPatchSide; ++x) {
        const cv::Point2f at = centre + (x - 7.5) * across + (y - 7.5) * down;
        cv::Mat1f expected;
        cv::getRectSubPix(level, {1, 1},
                          {std::clamp(at.x, 0.F, 201.99F), std::clamp(at.y, 0.F, 149.99F)},
                          expected);
        ASSERT_NEAR(patch.values[y * kPatchSide + x], expected(0), 1);
      }
    }
  }
}

TEST_P(SiftKernels, ARampIsOrientedUpItsSlopeAndAFlatPatchNotAtAll) {
  for (const float angle : {0.05F, 1.0F, 3.3F, 6.2F}) {
    Patch ramp;
    for (int y = 0; y < kPatchSide; ++y) {
      for (int x = 0; x < kPatchSide; ++x) {
        ramp.values[y * kPatchSide + x] = x * std::cos(angle) + y * std::sin(angle);
      }
    }
    const Orientations found = FindOrientations(ramp);
    ASSERT_EQ(found.count, 1);
    EXPECT_NEAR(found.angles[0], angle, 0.01);
  }
  EXPECT_EQ(FindOrientations(Patch{}).count, 0);
}

TEST_P(SiftKernels, DescriptorsEqualThePlainVersionToWithinRounding) {
  cv::RNG random(7);
  for (int trial = 0; trial < 20; ++trial) {
    const Patch patch = SamplePatch(space_.octaves()[0], {.x = random.uniform(0.F, 200.F),
                                                          .y = random.uniform(0.F, 150.F),
                                                          .spacing = 2,
                                                          .angle = random.uniform(0.F, 6.F)});
    EXPECT_LE(cv::norm(Describe(patch), DescribePlainly(patch), cv::NORM_INF), 1);
  }
}

INSTANTIATE_TEST_SUITE_P(, SiftKernels, ::testing::ValuesIn(SupportedInstructionSets()),
                         [](const auto& test) { return InstructionSetName(test.param); });

}  // namespace
}  // namespace wayfix::sift
