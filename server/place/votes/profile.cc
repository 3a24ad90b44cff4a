#include "server/place/votes/profile.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace wayfix {
namespace {

// A robot turns more than it tilts, so the cells are wider than they are tall.
constexpr int kColumns = 3;
constexpr int kRows = kProfileCells / kColumns;

// The cell before a patch along one axis, and the share that goes to the next.
struct Between {
  Between(int patch, int patches, int cells) {
    const float at = std::clamp((patch + 0.5F) / patches * cells - 0.5F, 0.0F, cells - 1.0F);
    cell = std::min(static_cast<int>(at), cells - 2);
    share = at - cell;
  }

  int cell;
  float share;
};

// `values` are not negative, and their squares sum to `squared_length`.
Profile Quantize(const std::vector<float>& values, float squared_length) {
  const float scale = squared_length > 0 ? kProfileLength / std::sqrt(squared_length) : 0;
  Profile profile(values.size());
  std::ranges::transform(values, profile.begin(), [scale](float value) {
    return static_cast<std::int8_t>(std::min(127, static_cast<int>((2 * value * scale + 1) / 2)));
  });
  return profile;
}

}  // namespace

Profile BuildProfile(const WordGrid& grid, int words) {
  std::vector<float> counts(kProfileCells * words);
  std::vector<Between> across;
  across.reserve(grid.size.width);
  for (int column = 0; column < grid.size.width; ++column) {
    across.emplace_back(column, grid.size.width, kColumns);
  }
  int total = 0;
  auto next_word = grid.words.begin();
  for (int row = 0; row < grid.size.height; ++row) {
    const Between y(row, grid.size.height, kRows);
    for (const Between& x : across) {
      const int word = *next_word++;
      if (word == WordGrid::kFlat) continue;
      float* above = &counts[(y.cell * kColumns + x.cell) * words + word];
      float* below = above + kColumns * words;
      above[0] += (1 - y.share) * (1 - x.share);
      above[words] += (1 - y.share) * x.share;
      below[0] += y.share * (1 - x.share);
      below[words] += y.share * x.share;
      ++total;
    }
  }
  for (float& count : counts) count = std::sqrt(count);
  return Quantize(counts, total);
}

Profile MeanProfile(std::span<const Profile> profiles) {
  std::vector<float> sum(profiles.front().size());
  for (const Profile& profile : profiles) {
    std::ranges::transform(sum, profile, sum.begin(), std::plus());
  }
  return Quantize(sum, std::inner_product(sum.begin(), sum.end(), sum.begin(), 0.0F));
}

float Similarity(const Profile& a, const Profile& b) {
  const int dot = std::inner_product(a.begin(), a.end(), b.begin(), 0);
  return static_cast<float>(dot) / (kProfileLength * kProfileLength);
}

}  // namespace wayfix
