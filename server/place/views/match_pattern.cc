#include "server/place/views/match_pattern.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace wayfix {
namespace {

constexpr int kColumns = 6;
constexpr int kRows = 4;
// A cell is covered once this share of its patches have an agreeing match.
constexpr float kCoveredShare = 0.1F;
// Matches agree within this many steps, which is wider than the peak to allow for parallax.
constexpr float kAgreementX = 3.6F;
constexpr float kAgreementY = 1.4F;
// A patch's neighbours lie this many steps away, or one less, where they hardly overlap it.
constexpr int kNeighbourSteps = 4;
constexpr int kEnoughNeighbours = 4;
constexpr float kTiny = 1e-6F;

// Sums of rarities over one part of the frame.
struct PatternCell {
  void operator+=(const PatternCell& other) {
    patches += other.patches;
    overlapping += other.overlapping;
    agreeing += other.agreeing;
    coherent += other.coherent;
  }

  float patches = 0;
  float overlapping = 0;
  float agreeing = 0;
  float coherent = 0;
};

using PatternCells = std::array<PatternCell, std::size_t{kColumns} * kRows>;

PatternCell SumOver(const PatternCells& cells, const cv::Rect& window) {
  PatternCell sum{kTiny, kTiny, kTiny, kTiny};
  for (int y = window.y; y < window.br().y; ++y) {
    for (int x = window.x; x < window.br().x; ++x) sum += cells[y * kColumns + x];
  }
  return sum;
}

float Concentration(const PatternCells& cells, const PatternCell& all) {
  // A prior of this many evenly spread matches, since a few matches may lie together by chance.
  constexpr float kPriorMatches = 4;
  float most = 0;
  for (int y = 0; y <= kRows / 2; ++y) {
    for (int x = 0; x <= kColumns / 2; ++x) {
      const PatternCell window = SumOver(cells, {x, y, kColumns / 2, kRows / 2});
      most = std::max(most, window.coherent - all.coherent * window.patches / all.patches);
    }
  }
  return most / (all.coherent + kPriorMatches);
}

// For each match, how far its neighbours moved the same way, to within a step: from 0 to 1.
std::vector<float> Coherences(std::span<const Alignment::Match> matches, const PatchGrid& grid) {
  const int stride = grid.width + 2 * kNeighbourSteps;
  const auto index_of = [&](const Alignment::Match& match) {
    return (cvRound(match.in_frame.y + grid.center_y) + kNeighbourSteps) * stride +
           cvRound(match.in_frame.x + grid.center_x) + kNeighbourSteps;
  };
  std::vector<int> ring;
  for (int dy = -kNeighbourSteps; dy <= kNeighbourSteps; ++dy) {
    // Only every other patch is a probe.
    for (int dx = -kNeighbourSteps + (dy & 1); dx <= kNeighbourSteps; dx += 2) {
      if (std::max(std::abs(dx), std::abs(dy)) >= kNeighbourSteps - 1)
        ring.push_back(dy * stride + dx);
    }
  }
  // Moves differ by whole steps, so each packs into one number, and two are compared at once.
  constexpr int kStepX = 64;  // More than any two moves differ by vertically.
  constexpr int kUnmatched = 1 << 20;
  std::vector<int> moves(std::size_t{1} * stride * (grid.height + 2 * kNeighbourSteps), kUnmatched);
  for (const Alignment::Match& match : matches) {
    const cv::Point move = match.move() - matches.front().move();
    moves[index_of(match)] = move.x * kStepX + move.y;
  }

  std::vector<float> coherences;
  coherences.reserve(matches.size());
  for (const Alignment::Match& match : matches) {
    const int center = index_of(match);
    unsigned neighbours = 0;
    for (const int offset : ring) {
      const unsigned shifted = moves[center + offset] - moves[center] + kStepX + 1;
      neighbours += static_cast<unsigned>(std::max(shifted / kStepX, shifted % kStepX) <= 2);
    }
    coherences.push_back(std::min(1.0F, static_cast<float>(neighbours) / kEnoughNeighbours));
  }
  return coherences;
}

}  // namespace

MatchPattern DescribeMatches(const Alignment& alignment, const Probes& probes) {
  const PatchGrid& grid = probes.patches.grid;
  PatternCells cells;
  const auto cell_at = [&](int x, int y) -> PatternCell& {
    return cells[y * kRows / grid.height * kColumns + x * kColumns / grid.width];
  };

  const PatchGrid& view = alignment.view_grid();
  const cv::Rect2f overlap(grid.center_x - view.center_x - alignment.shift().x,
                           grid.center_y - view.center_y - alignment.shift().y, view.width,
                           view.height);
  for (int i = 0; i < probes.patches.size(); ++i) {
    const auto [x, y] = probes.patches.positions[i];
    const float rarity = probes.patches.rarities[i];
    cell_at(x, y) += {rarity, overlap.contains(cv::Point2f(x, y)) ? rarity : 0};
  }

  const std::span<const Alignment::Match> matches = alignment.matches();
  const std::vector<float> coherences = Coherences(matches, grid);
  float matched = kTiny;
  float cosines = 0;
  for (std::size_t i = 0; i < matches.size(); ++i) {
    const Alignment::Match& match = matches[i];
    const cv::Point2f error = match.move() - alignment.shift();
    const cv::Point2f spreads(error.x / kAgreementX, error.y / kAgreementY);
    const float agreeing = match.weight * std::exp(-0.5F * spreads.dot(spreads));
    cell_at(cvRound(match.in_frame.x + grid.center_x), cvRound(match.in_frame.y + grid.center_y)) +=
        {.agreeing = agreeing, .coherent = match.weight * coherences[i]};
    matched += match.weight;
    cosines += agreeing * match.cosine;
  }

  const PatternCell all = SumOver(cells, {0, 0, kColumns, kRows});
  const PatternCell middle = SumOver(cells, {0, kRows / 4, kColumns, kRows / 2});
  const auto agreeing_share = [](const PatternCell& part) {
    return std::min(1.0F, part.agreeing / (part.overlapping + 1));
  };
  constexpr float kChanceShare = 0.02F;
  MatchPattern pattern{
      .overlap = all.overlapping / all.patches,
      .peak_share = alignment.peak_height() / matched,
      .coherence = std::log((1 + all.coherent) / (1 + alignment.peak_height())),
      .likeness = cosines / all.agreeing,
      .eye_level = agreeing_share(middle),
      .eye_level_lack = std::max(0.0F, std::log((agreeing_share(all) + kChanceShare) /
                                                (agreeing_share(middle) + kChanceShare))),
      .concentration = Concentration(cells, all)};
  for (const PatternCell& cell : cells) {
    pattern.coverage += std::min(cell.patches, cell.agreeing / kCoveredShare) / all.patches;
    pattern.evenness += std::min(cell.overlapping / all.overlapping, cell.agreeing / all.agreeing);
  }
  return pattern;
}

}  // namespace wayfix
