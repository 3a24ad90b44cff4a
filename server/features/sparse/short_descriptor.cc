#include "server/features/sparse/short_descriptor.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include <opencv2/core.hpp>

#include "server/features/kernels/dot_products.h"

namespace wayfix {
namespace {

constexpr int kCells = 4;
constexpr int kDirections = 8;
constexpr int kLong = sizeof(Descriptor);
constexpr int kShort = sizeof(ShortDescriptor);
constexpr int kBasisBits = 9;  // A basis vector's length is 2^9.

// A cosine transform over the cells, and a Fourier transform over the directions.
struct Wave {
  int across = 0;
  int down = 0;
  int turn = 0;  // Odd for cosines and even for sines, of (turn + 1) / 2 cycles.

  int cycles() const { return (turn + 1) / 2; }
  double Roughness() const {
    return across * across + down * down + 1.5 * cycles() * cycles() + 1e-3 * (turn + 0.1 * down);
  }
  double At(int index) const {
    constexpr double kPi = std::numbers::pi;
    const int cell = index / kDirections;
    const int row = cell / kCells;
    const double phase = 2 * kPi * cycles() * (index % kDirections) / kDirections;
    return std::cos(kPi * across * (cell % kCells + 0.5) / kCells) *
           std::cos(kPi * down * (row + 0.5) / kCells) *
           (turn > 0 && turn % 2 == 0 ? std::sin(phase) : std::cos(phase));
  }
};

PackedVectors MakeBasis() {
  std::vector<Wave> waves;
  for (int i = 1; i < kLong; ++i) {  // The mean, wave 0, is nearly the same in all descriptors.
    waves.push_back({i % kCells, i / kCells % kCells, i / (kCells * kCells)});
  }
  std::ranges::sort(waves, {}, &Wave::Roughness);
  std::vector<std::int8_t> basis;
  for (const Wave& wave : std::span(waves).first(kShort)) {
    cv::Vec<double, kLong> values;
    for (int i = 0; i < kLong; ++i) values[i] = wave.At(i);
    for (const double value : cv::normalize(values).val)
      basis.push_back(cvRound(value * (1 << kBasisBits)));
  }
  return {basis, kLong};
}

}  // namespace

std::vector<ShortDescriptor> Shorten(std::span<const Descriptor> descriptors) {
  static const PackedVectors kBasis = MakeBasis();
  std::vector<ShortDescriptor> shortened(descriptors.size());
  if (descriptors.empty()) return shortened;
  cv::Mat1i components(static_cast<int>(descriptors.size()), kShort);
  Multiply(Flatten(descriptors), kBasis, {components[0], components.total()});
  cv::Mat out(components.size(), CV_8S, shortened.data());
  components.convertTo(out, CV_8S, 1.0 / (1 << kBasisBits));
  cv::max(out, -127, out);  // The kernels' limit.
  return shortened;
}

}  // namespace wayfix
