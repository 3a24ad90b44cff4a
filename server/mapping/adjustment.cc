#include "server/mapping/adjustment.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "common/status.h"
#include "server/mapping/bundle_solver.h"
#include "server/mapping/median.h"

namespace wayfix {
namespace {

// The scale of the robust loss in each round, in a keypoint's standard deviations. The first is
// about the error that rough poses cause, and the last leaves wrong matches no say.
constexpr std::array kLossSigmas = {32.0, 8.0, 2.0};
// An observation further off than this many of those scales is left out of a round.
constexpr double kMaxErrorScales = 5;

// The median length of a Gaussian error in one and in two dimensions, in standard deviations.
constexpr double kMedianLength1d = 0.6745;
constexpr double kMedianLength2d = 1.1774;
// Fewer samples say too little about a noise.
constexpr int kMinSamples = 10;

// How many chosen tracks each cell of each view has.
class Coverage {
 public:
  Coverage(const Bundle& bundle, const AdjustmentOptions& options)
      : bundle_(bundle),
        options_(options),
        counts_(bundle.views.size() * options.grid_columns * options.grid_rows) {}

  bool Wants(const Track& track) const {
    return std::ranges::any_of(track, [this](const Observation& observation) {
      return bundle_.views[observation.view].role != ViewRole::kFixed &&
             counts_[CellOf(observation)] < options_.tracks_per_cell;
    });
  }

  void Add(const Track& track) {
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

// Every `hands`-th observation from the one at `hand`, so that each hand spans the whole baseline.
Track Deal(const Track& track, int hand, int hands) {
  Track dealt;
  for (int i = hand; i < std::ssize(track); i += hands) dealt.push_back(track[i]);
  return dealt;
}

// Long tracks that between them cover every view, triangulated from the present poses.
std::vector<BundlePoint> ChoosePoints(const Bundle& bundle, const AdjustmentOptions& options,
                                      double loss_sigmas) {
  std::vector<int> longest_first(bundle.tracks.size());
  std::iota(longest_first.begin(), longest_first.end(), 0);
  std::ranges::stable_sort(longest_first, std::greater(),
                           [&](int index) { return bundle.tracks[index].size(); });
  Coverage coverage(bundle, options);
  std::vector<BundlePoint> points;
  for (const int index : longest_first) {
    const Track& whole = bundle.tracks[index];
    const int hands = (static_cast<int>(whole.size()) - 1) / options.max_track_views + 1;
    for (int hand = 0; hand < hands; ++hand) {
      Track track = Deal(whole, hand, hands);
      if (!coverage.Wants(track)) continue;
      const InverseRangePoint point = Triangulate(bundle.RaysOf(track), loss_sigmas);
      std::erase_if(track, [&](const Observation& observation) {
        return ReprojectionSigmas(point, bundle.RayOf(observation)) > kMaxErrorScales * loss_sigmas;
      });
      if (track.size() < 2 || !coverage.Wants(track)) continue;
      coverage.Add(track);
      points.push_back({std::move(track), point});
    }
  }
  return points;
}

// The reprojection errors of each view, in standard deviations.
std::vector<std::vector<double>> ErrorsByView(const Bundle& bundle,
                                              std::span<const BundlePoint> points) {
  std::vector<std::vector<double>> errors(bundle.views.size());
  for (const auto& [track, point] : points) {
    for (const Observation& observation : track) {
      errors[observation.view].push_back(ReprojectionSigmas(point, bundle.RayOf(observation)));
    }
  }
  return errors;
}

void MeasureKeypointNoise(Bundle& bundle, std::span<const std::vector<double>> errors) {
  // A view that fits worse than this is wrong rather than blurred.
  constexpr double kMaxNoise = 3;
  for (std::size_t i = 0; i < errors.size(); ++i) {
    if (std::ssize(errors[i]) < kMinSamples) continue;
    double& noise = bundle.views[i].keypoint_noise;
    noise = std::clamp(noise * MedianOf(errors[i]) / kMedianLength2d, 1.0, kMaxNoise);
  }
}

PoseNoise NoiseOf(std::span<const cv::Vec6d> corrections, const PoseNoise& least) {
  const auto sigma = [&](int first, int axes) {
    std::vector<double> lengths;
    for (const cv::Vec6d& correction : corrections) {
      lengths.push_back(std::hypot(correction[first], axes == 2 ? correction[first + 1] : 0));
    }
    return MedianOf(std::move(lengths)) / (axes == 2 ? kMedianLength2d : kMedianLength1d);
  };
  return {.horizontal_m = std::max(least.horizontal_m, sigma(0, 2)),
          .vertical_m = std::max(least.vertical_m, sigma(2, 1)),
          .tilt_rad = std::max(least.tilt_rad, sigma(3, 2)),
          .heading_rad = std::max(least.heading_rad, sigma(5, 1))};
}

// The pictures fix the shape of a pass far better than its poses do, so the corrections are a
// sample of the poses' noise. Good poses then hold the map more firmly, and rough ones less.
void MeasurePoseNoise(Bundle& bundle, std::span<const std::vector<double>> errors,
                      const PoseNoise& least) {
  std::map<PassId, std::vector<cv::Vec6d>> corrections;
  for (std::size_t i = 0; i < errors.size(); ++i) {
    const BundleView& view = bundle.views[i];
    if (view.role != ViewRole::kNew || std::ssize(errors[i]) < kMinSamples) continue;
    corrections[view.view->pass].push_back(CorrectionOf(view));
  }
  for (const auto& [pass, sample] : corrections) {
    if (std::ssize(sample) < kMinSamples) continue;
    const PoseNoise noise = NoiseOf(sample, least);
    for (BundleView& view : bundle.views) {
      if (view.role == ViewRole::kNew && view.view->pass == pass) view.pose_noise = noise;
    }
  }
}

}  // namespace

absl::Status AdjustBundle(Bundle& bundle, const AdjustmentOptions& options,
                          const std::function<absl::Status(int done, int total)>& proceed) {
  const int per_round = options.iterations_per_round;
  const int total = per_round * static_cast<int>(kLossSigmas.size());
  for (int round = 0; round < std::ssize(kLossSigmas); ++round) {
    int done = round * per_round;
    RETURN_IF_ERROR(proceed(done, total));
    std::vector<BundlePoint> points = ChoosePoints(bundle, options, kLossSigmas[round]);
    RETURN_IF_ERROR(proceed(done, total));
    RETURN_IF_ERROR(SolveBundle(bundle, points, kLossSigmas[round], per_round,
                                [&] { return proceed(done++, total); }));
    const std::vector<std::vector<double>> errors = ErrorsByView(bundle, points);
    MeasureKeypointNoise(bundle, errors);
    MeasurePoseNoise(bundle, errors, options.least_pose_noise);
  }
  return proceed(total, total);
}

}  // namespace wayfix
