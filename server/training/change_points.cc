#include "server/training/change_points.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "server/training/visits.h"

namespace wayfix {
namespace {

// Lengths are measured in strides, so that one set of constants serves with and without poses. A
// stride is this many metres between posed views, and one view otherwise.
constexpr double kStrideM = 1.0 / 3;
constexpr double kLongestStepStrides = 3;
constexpr double kMinPlaceStrides = 6;
// Naming a longer place would say little about where the robot is.
constexpr double kMaxPlaceStrides = 30;
constexpr int kMaxPlaceSteps = 300;  // Bounds the work where a camera hardly moves.

// A stretch's contrast is the mean difference between colours this many strides apart. A short
// stretch has few samples of it, so the usual contrast between rooms is added as a prior.
constexpr double kContrastStrides = 15;
constexpr double kUsualContrast = 0.35;
// The penalty for an ordinary cut is this many times the contrast. Lower values cut rooms in two.
// Without poses more views are dropped as repeats, so a room has fewer strides and needs a lower
// one.
constexpr double kPenaltyInContrasts = 3.2;
constexpr double kUnposedPenaltyInContrasts = 2.4;
// Other penalties, as multiples of that for an ordinary cut. A negative one is a reward.
constexpr double kTurnPenalty = 0;
constexpr double kDoorwayPenalty = -2;
constexpr double kShortPlacePenalty = 100;
constexpr double kExcessStridePenalty = 1;

// The sides of a picture show the next room from about this far before its door, so colours change
// too early. Without poses, this lead is taken to be a share of a typical place's length.
constexpr double kLeadM = 1.1;
constexpr double kLeadInPlaces = 0.2;

// For each step, the strides that come before it; and last, all of them.
std::vector<double> CountStrides(std::span<const RouteStep> stretch) {
  std::vector<double> strides = {0};
  for (std::size_t step = 0; step < stretch.size(); ++step) {
    const std::size_t other = step + 1 < stretch.size() ? step + 1 : step - 1;
    const double step_m =
        DistanceBetween(*stretch[step].view, *stretch[other].view).value_or(kStrideM);
    strides.push_back(strides.back() + std::min(step_m / kStrideM, kLongestStepStrides));
  }
  return strides;
}

double Contrast(std::span<const RouteStep> stretch, std::span<const double> strides) {
  double sum = kMaxPlaceStrides * kUsualContrast;
  double count = kMaxPlaceStrides;
  for (std::size_t step = 0; step < stretch.size(); ++step) {
    const std::size_t later =
        std::ranges::lower_bound(strides, strides[step] + kContrastStrides) - strides.begin();
    if (later >= stretch.size()) break;
    sum += 1 - stretch[step].colours.Overlap(stretch[later].colours);
    ++count;
  }
  return sum / count;
}

// The colours of the room that a step is in, taken from the nearby view that looks at that spot.
const ColourSignature* ColoursAround(std::span<const RouteStep> stretch, int step,
                                     double lead_frames) {
  constexpr int kReachSteps = 15;
  const View& view = *stretch[step].view;
  const auto miss = [&](const RouteStep& other) {
    if (!view.map_from_camera) {
      return std::abs(other.view->index + other.facing * lead_frames - view.index);
    }
    if (!other.view->map_from_camera) return std::numeric_limits<double>::infinity();
    return cv::norm(*other.view->map_from_camera * cv::Vec3d(0, 0, kLeadM) -
                    view.map_from_camera->translation);
  };
  const int first = std::max(0, step - kReachSteps);
  const int end = std::min<int>(stretch.size(), step + kReachSteps + 1);
  return &std::ranges::min_element(stretch.subspan(first, end - first), {}, miss)->colours;
}

double CutPenalty(Junction junction) {
  if (junction == Junction::kDoorway) return kDoorwayPenalty;
  return junction == Junction::kTurn ? kTurnPenalty : 1;
}

double SizePenalty(int steps, double strides) {
  const bool is_short = steps < kMinPlaceSteps || strides < kMinPlaceStrides;
  return (is_short ? kShortPlacePenalty : 0) +
         kExcessStridePenalty * std::max(0.0, strides - kMaxPlaceStrides);
}

// Minimises the cost by dynamic programming over the end of the last place.
std::vector<int> BestEnds(std::span<const RouteStep> stretch, double lead_frames) {
  const int size = static_cast<int>(stretch.size());
  const std::vector<double> strides = CountStrides(stretch);
  const double unit_penalty =
      (stretch.front().view->map_from_camera ? kPenaltyInContrasts : kUnposedPenaltyInContrasts) *
      Contrast(stretch, strides);
  std::vector<const ColourSignature*> colours(size);
  for (int step = 0; step < size; ++step) colours[step] = ColoursAround(stretch, step, lead_frames);

  // The least cost of the steps before each, and where the last place of that cutting begins.
  std::vector<std::pair<double, int>> best(size + 1, {std::numeric_limits<double>::infinity(), 0});
  best[0].first = 0;
  // For the place from each step up to `end`, the overlaps of all its pairs, weighted by strides.
  std::vector<double> overlaps(size);
  const auto weight = [&](int step) { return strides[step + 1] - strides[step]; };
  for (int end = 1; end <= size; ++end) {
    const int last = end - 1;
    double with_last = 0;
    for (int first = last; first >= std::max(0, end - kMaxPlaceSteps); --first) {
      const double length = strides[end] - strides[first];
      if (length > 2 * kMaxPlaceStrides) break;
      with_last += (first == last ? 1 : 2) * weight(first) * weight(last) *
                   colours[first]->Overlap(*colours[last]);
      overlaps[first] += with_last;
      const double scatter = length > 0 ? length - overlaps[first] / length : 0;
      const double penalties =
          CutPenalty(stretch[first].junction) + SizePenalty(end - first, length);
      best[end] =
          std::min(best[end], {best[first].first + scatter + unit_penalty * penalties, first});
    }
  }
  std::vector<int> ends;
  for (int end = size; end > 0; end = best[end].second) ends.push_back(end);
  std::ranges::reverse(ends);
  return ends;
}

}  // namespace

bool IsTooShortForAPlace(std::span<const RouteStep> stretch) {
  return stretch.size() < kMinPlaceSteps || CountStrides(stretch).back() < kMinPlaceStrides;
}

std::vector<int> FindPlaceEnds(std::span<const RouteStep> stretch) {
  if (stretch.size() < 2) return {static_cast<int>(stretch.size())};
  std::vector<int> frames;
  int first = 0;
  for (const int end : BestEnds(stretch, 0)) {
    frames.push_back(stretch[end - 1].view->index - stretch[first].view->index + 1);
    first = end;
  }
  std::ranges::sort(frames);
  return BestEnds(stretch, kLeadInPlaces * frames[frames.size() / 2]);
}

}  // namespace wayfix
