#include "server/place/views/alignment.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "server/features/kernels/dot_products.h"

namespace wayfix {
namespace {

// Patches are compared with those at most this many steps higher or lower.
constexpr int kMaxRise = 7;
// The largest displacements that can be the peak, in steps.
constexpr int kReachX = 32;
constexpr int kReachY = 8;
// How far displacements may differ and still agree. Parallax is mostly sideways.
constexpr float kSpreadX = 2.4F;
constexpr float kSpreadY = 1.0F;
constexpr int kKernelWidth = 12;
constexpr int kKernelHeight = 5;
// Scales the count of the probes' matches to about what all of the frame's patches would find.
constexpr float kMatchesPerProbe = 1.35F;

using Kernel = std::array<std::array<float, kKernelWidth>, kKernelHeight>;

float Agreement(float dx, float dy, float spread_x = kSpreadX) {
  return std::exp(-0.5F * (dx * dx / (spread_x * spread_x) + dy * dy / (kSpreadY * kSpreadY)));
}

// Its last column stays zero; it is there to fill a vector.
Kernel MakeKernel() {
  constexpr int kMiddleX = (kKernelWidth - 1) / 2;
  constexpr int kMiddleY = kKernelHeight / 2;
  Kernel kernel{};
  for (int y = 0; y < kKernelHeight; ++y) {
    for (int x = 0; x + 1 < kKernelWidth; ++x) kernel[y][x] = Agreement(x - kMiddleX, y - kMiddleY);
  }
  return kernel;
}

int FirstInRow(const std::vector<PatchPosition>& positions, int row) {
  return std::ranges::lower_bound(positions, row, {}, &PatchPosition::y) - positions.begin();
}

// Pairs of rows of the frame, each with the view's rows at about their height.
std::vector<Band> BandsOf(const Patches& frame, const PackedPatches& view) {
  const int offset = std::lround(view.grid.center_y - frame.grid.center_y);
  std::vector<Band> bands;
  for (int row = 0; row < frame.grid.height; row += 2) {
    const Band band{.row_begin = FirstInRow(frame.positions, row),
                    .row_end = FirstInRow(frame.positions, row + 2),
                    .column_begin = FirstInRow(view.positions, row + offset - kMaxRise + 1),
                    .column_end = FirstInRow(view.positions, row + offset + kMaxRise + 1)};
    if (band.row_begin < band.row_end && band.column_begin < band.column_end) bands.push_back(band);
  }
  return bands;
}

cv::Point2f FromCenter(PatchPosition position, const PatchGrid& grid) {
  return {position.x - grid.center_x, position.y - grid.center_y};
}

float ScoreOf(float peak_height) { return std::log1p(kMatchesPerProbe * peak_height); }

}  // namespace

Probes::Probes(const Patches& frame) : patches{.grid = frame.grid} {
  patches.descriptors.reserve(frame.descriptors.size());
  for (int patch = 0; patch < frame.size(); ++patch) {
    const PatchPosition position = frame.positions[patch];
    if ((position.x + position.y) % 2 != 0) continue;
    const std::span descriptor = frame.descriptor(patch);
    patches.positions.push_back(position);
    patches.descriptors.insert(patches.descriptors.end(), descriptor.begin(), descriptor.end());
    patches.rarities.push_back(frame.rarities[patch]);
  }
}

Alignment::Alignment(const Probes& probes, const PackedPatches& view) : view_grid_(view.grid) {
  const Patches& frame = probes.patches;
  if (const std::vector<Band> bands = BandsOf(frame, view); !bands.empty()) {
    const std::vector<MutualMatch> mutual = FindMutual(frame.descriptors, view.descriptors, bands);
    matches_.reserve(mutual.size());
    for (const MutualMatch& match : mutual) {
      matches_.push_back({FromCenter(frame.positions[match.row], frame.grid),
                          FromCenter(view.positions[match.column], view.grid),
                          std::min(frame.rarities[match.row], view.rarities[match.column]),
                          match.score / float{kPatchLength * kPatchLength}});
    }
  }
  focal_ = frame.grid.focal > 0 ? frame.grid.focal : view.grid.focal;
  if (focal_ == 0) focal_ = AssumedFocalLength(view.grid.width + 1);
  const Peak peak = FindPeak({});
  shift_ = peak.shift;
  peak_height_ = peak.height;
  score_ = ScoreOf(peak.height);
}

bool Alignment::Agrees(const Match& match) const {
  const cv::Point2f error = match.move() - shift_;
  return std::hypot(error.x / kSpreadX, error.y / kSpreadY) < 2;
}

float Alignment::ScoreIfWarped(const Warp& warp) const { return ScoreOf(FindPeak(warp).height); }

Alignment::Peak Alignment::FindPeak(const Warp& warp) const {
  constexpr int kWidth = 2 * kReachX + kKernelWidth;
  constexpr int kHeight = 2 * kReachY + kKernelHeight;
  static const Kernel kKernel = MakeKernel();
  const float cosine = warp.zoom * std::cos(warp.roll_rad);
  const float sine = warp.zoom * std::sin(warp.roll_rad);

  std::array<float, std::size_t{kWidth} * kHeight> density{};
  for (const auto& [from, to, weight, descriptor_cosine] : matches_) {
    // The small excess keeps equal displacements together where the centres differ by half a step.
    const float x = to.x - (cosine * from.x - sine * from.y) + kReachX + 0.501F;
    const float y = to.y - (sine * from.x + cosine * from.y) + kReachY + 0.501F;
    // The comparison is written so that NaN fails it.
    if (!(x >= 0 && y >= 0 && x < 2 * kReachX + 1 && y < 2 * kReachY + 1)) continue;
    float* corner = &density[static_cast<int>(y) * kWidth + static_cast<int>(x)];
    for (int row = 0; row < kKernelHeight; ++row) {
      for (int i = 0; i < kKernelWidth; ++i) corner[row * kWidth + i] += weight * kKernel[row][i];
    }
  }
  float height = 0;
#pragma omp simd reduction(max : height)
  for (int i = 0; i < kWidth * kHeight; ++i) height = std::max(height, density[i]);
  const int index = std::ranges::find(density, height) - density.begin();
  const cv::Point shift(index % kWidth - kReachX - (kKernelWidth - 1) / 2,
                        index / kWidth - kReachY - kKernelHeight / 2);
  return {.height = height, .shift = shift};
}

double Alignment::HeadingOffsetRad() const {
  // A turn moves the edges of a picture further than its middle, so the mean is taken over angles,
  // in a window that narrows onto the most common one.
  struct Turn {
    float rad;
    float weight;
  };
  std::vector<Turn> turns;
  turns.reserve(matches_.size());
  for (const auto& [from, to, weight, descriptor_cosine] : matches_) {
    const float dy = to.y - from.y - shift_.y;
    if (std::abs(dy) > 2 * kSpreadY || std::abs(to.x - from.x - shift_.x) > 3 * kSpreadX) continue;
    turns.push_back(
        {std::atan(from.x / focal_) - std::atan(to.x / focal_), weight * Agreement(0, dy)});
  }
  double turn = -std::atan(shift_.x / focal_);
  for (const float spread : {kSpreadX, kSpreadX / 2, kSpreadX / 2}) {
    double sum = 0;
    double total = 1e-9;
    for (const auto& [rad, weight] : turns) {
      const float error = rad - turn;
      const float agreement = weight * Agreement(error * focal_, 0, spread);
      sum += agreement * error;
      total += agreement;
    }
    turn += sum / total;
  }
  return turn;
}

}  // namespace wayfix
