#include "server/mapping/adjustment.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "common/status.h"
#include "server/mapping/bundle_solver.h"
#include "server/mapping/median.h"
#include "server/mapping/pose_smoothing.h"

namespace wayfix {
namespace {

// The scale of the Cauchy loss shrinks from round to round (graduated non-convexity), down to this
// many standard deviations of a keypoint, which gives wrong matches almost no weight.
constexpr double kLastLossSigmas = 2;
// An observation further off than this many of those scales is left out of a round.
constexpr double kMaxErrorScales = 5;

// Counts the chosen tracks in each grid cell of each view.
class Coverage {
 public:
  Coverage(const Bundle& bundle, const AdjustmentOptions& options)
      : bundle_(bundle),
        options_(options),
        counts_(bundle.views.size() * options.grid_columns * options.grid_rows) {}

  bool HasRoomFor(const PointTrack& track) const {
    return std::ranges::any_of(track, [this](const Observation& observation) {
      return bundle_.views[observation.view].role != ViewRole::kFixed &&
             counts_[CellOf(observation)] < options_.tracks_per_cell;
    });
  }

  void Add(const PointTrack& track) {
    for (const Observation& observation : track) ++counts_[CellOf(observation)];
  }

 private:
  int CellOf(const Observation& observation) const {
    const cv::Size size = bundle_.views[observation.view].view->pinhole->size;
    const auto cell = [](float pixel, int side, int cells) {
      return std::clamp(cvFloor(pixel) * cells / side, 0, cells - 1);
    };
    const int row = cell(observation.pixel.y, size.height, options_.grid_rows);
    const int column = cell(observation.pixel.x, size.width, options_.grid_columns);
    return (observation.view * options_.grid_rows + row) * options_.grid_columns + column;
  }

  const Bundle& bundle_;
  const AdjustmentOptions& options_;
  std::vector<int> counts_;
};

// Every `stride`-th observation from `offset` on. Each such part spans the track's whole baseline.
PointTrack Subsample(const PointTrack& track, int offset, int stride) {
  PointTrack part;
  for (int i = offset; i < std::ssize(track); i += stride) part.push_back(track[i]);
  return part;
}

// Chooses long tracks that together cover every view, and triangulates them from the present poses.
std::vector<BundlePoint> ChoosePoints(const Bundle& bundle, const AdjustmentOptions& options,
                                      double loss_sigmas) {
  std::vector<int> longest_first(bundle.tracks.size());
  std::iota(longest_first.begin(), longest_first.end(), 0);
  std::ranges::stable_sort(longest_first, std::greater(),
                           [&](int index) { return bundle.tracks[index].size(); });
  Coverage coverage(bundle, options);
  std::vector<BundlePoint> points;
  for (const int index : longest_first) {
    const PointTrack& whole = bundle.tracks[index];
    const int stride = (static_cast<int>(whole.size()) - 1) / options.max_track_views + 1;
    for (int offset = 0; offset < stride; ++offset) {
      PointTrack track = Subsample(whole, offset, stride);
      if (!coverage.HasRoomFor(track)) continue;
      const InverseRangePoint point = Triangulate(bundle.RaysOf(track), loss_sigmas);
      std::erase_if(track, [&](const Observation& observation) {
        return ReprojectionSigmas(point, bundle.RayOf(observation)) > kMaxErrorScales * loss_sigmas;
      });
      if (track.size() < 2 || !coverage.HasRoomFor(track)) continue;
      coverage.Add(track);
      points.push_back({std::move(track), point});
    }
  }
  return points;
}

// Rescales each view's keypoint noise to fit the median of its reprojection errors.
void MeasureKeypointNoise(Bundle& bundle, std::span<const BundlePoint> points) {
  // The median length of a Gaussian error in two dimensions, in standard deviations.
  constexpr double kMedianLength = 1.1774;
  constexpr int kMinSamples = 10;
  // A view that fits worse than this is wrong rather than blurred.
  constexpr double kMaxNoise = 3;
  std::vector<std::vector<double>> errors(bundle.views.size());
  for (const auto& [track, point] : points) {
    for (const Observation& observation : track) {
      errors[observation.view].push_back(ReprojectionSigmas(point, bundle.RayOf(observation)));
    }
  }
  for (std::size_t i = 0; i < errors.size(); ++i) {
    if (std::ssize(errors[i]) < kMinSamples) continue;
    double& noise = bundle.views[i].keypoint_noise;
    noise = std::clamp(noise * MedianOf(std::move(errors[i])) / kMedianLength, 1.0, kMaxNoise);
  }
}

}  // namespace

absl::Status AdjustBundle(Bundle& bundle, const AdjustmentOptions& options,
                          double first_loss_sigmas,
                          const std::function<absl::Status(int done, int total)>& proceed) {
  const std::array loss_sigmas = {first_loss_sigmas, std::sqrt(first_loss_sigmas * kLastLossSigmas),
                                  kLastLossSigmas};
  const int per_round = options.iterations_per_round;
  const int total = per_round * static_cast<int>(loss_sigmas.size());
  for (int round = 0; round < std::ssize(loss_sigmas); ++round) {
    int done = round * per_round;
    RETURN_IF_ERROR(proceed(done, total));
    if (round + 1 == std::ssize(loss_sigmas) && options.smoothing_views > 0) {
      SmoothPriors(bundle, options);
    }
    std::vector<BundlePoint> points = ChoosePoints(bundle, options, loss_sigmas[round]);
    RETURN_IF_ERROR(proceed(done, total));
    RETURN_IF_ERROR(SolveBundle(bundle, points, loss_sigmas[round], options,
                                [&] { return proceed(done++, total); }));
    MeasureKeypointNoise(bundle, points);
  }
  return proceed(total, total);
}

}  // namespace wayfix
