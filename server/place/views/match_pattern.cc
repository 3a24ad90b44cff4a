#include "server/place/views/match_pattern.h"

#include <algorithm>
#include <array>
#include <cmath>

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

// The weight of the matches whose neighbours moved the same way, to within a step.
float CoherentWeight(std::span<const Alignment::Match> matches, const PatchGrid& grid) {
  const int stride = grid.width + 2 * kNeighbourSteps;
  const auto index_of = [&](const Alignment::Match& match) {
    return (cvRound(match.in_frame.y + grid.center_y) + kNeighbourSteps) * stride +
           cvRound(match.in_frame.x + grid.center_x) + kNeighbourSteps;
  };
  std::vector<cv::Point2f> moves(std::size_t{1} * stride * (grid.height + 2 * kNeighbourSteps),
                                 {HUGE_VALF, HUGE_VALF});
  for (const Alignment::Match& match : matches) moves[index_of(match)] = match.move();

  float coherent = 0;
  for (const Alignment::Match& match : matches) {
    const int center = index_of(match);
    int neighbours = 0;
    for (int dy = -kNeighbourSteps; dy <= kNeighbourSteps; ++dy) {
      // Only every other patch is a probe.
      for (int dx = -kNeighbourSteps + (dy & 1); dx <= kNeighbourSteps; dx += 2) {
        if (std::max(std::abs(dx), std::abs(dy)) < kNeighbourSteps - 1) continue;
        const cv::Point2f difference = moves[center + dy * stride + dx] - match.move();
        neighbours += std::abs(difference.x) < 1.5F && std::abs(difference.y) < 1.5F ? 1 : 0;
      }
    }
    coherent += match.weight * std::min(neighbours, kEnoughNeighbours) / kEnoughNeighbours;
  }
  return coherent;
}

}  // namespace

MatchPattern DescribeMatches(const Alignment& alignment, const Probes& probes) {
  struct Cell {
    float patches = 0;
    float overlapping = 0;
    float agreeing = 0;
  };
  const PatchGrid& grid = probes.patches.grid;
  std::array<Cell, std::size_t{kColumns} * kRows> cells;
  const auto cell_at = [&](int x, int y) -> Cell& {
    return cells[y * kRows / grid.height * kColumns + x * kColumns / grid.width];
  };
  Cell all{kTiny, kTiny, kTiny};

  const PatchGrid& view = alignment.view_grid();
  const cv::Rect2f overlap(grid.center_x - view.center_x - alignment.shift().x,
                           grid.center_y - view.center_y - alignment.shift().y, view.width,
                           view.height);
  for (int i = 0; i < probes.patches.size(); ++i) {
    const auto [x, y] = probes.patches.positions[i];
    const float rarity = probes.patches.rarities[i];
    for (Cell* cell : {&cell_at(x, y), &all}) {
      cell->patches += rarity;
      cell->overlapping += overlap.contains(cv::Point2f(x, y)) ? rarity : 0;
    }
  }

  MatchPattern pattern{.overlap = all.overlapping / all.patches};
  float matched = kTiny;
  for (const Alignment::Match& match : alignment.matches()) {
    const cv::Point2f error = match.move() - alignment.shift();
    const cv::Point2f spreads(error.x / kAgreementX, error.y / kAgreementY);
    const float agreeing = match.weight * std::exp(-0.5F * spreads.dot(spreads));
    cell_at(cvRound(match.in_frame.x + grid.center_x), cvRound(match.in_frame.y + grid.center_y))
        .agreeing += agreeing;
    all.agreeing += agreeing;
    matched += match.weight;
    pattern.likeness += agreeing * match.cosine;
  }
  pattern.likeness /= all.agreeing;
  pattern.peak_share = alignment.peak_height() / matched;
  pattern.coherence =
      std::log((1 + CoherentWeight(alignment.matches(), grid)) / (1 + alignment.peak_height()));
  for (const Cell& cell : cells) {
    pattern.coverage += std::min(cell.patches, cell.agreeing / kCoveredShare) / all.patches;
    pattern.evenness += std::min(cell.overlapping / all.overlapping, cell.agreeing / all.agreeing);
  }
  return pattern;
}

}  // namespace wayfix
