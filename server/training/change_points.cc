#include "server/training/change_points.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "server/training/visits.h"

namespace wayfix {
namespace {

// Lengths are in strides: this many metres between posed views, and one view otherwise.
constexpr double kStrideM = 1.0 / 3;
constexpr double kLongestStepStrides = 3;
constexpr double kMinPlaceStrides = 6;
// In a longer place, "here" says little.
constexpr double kMaxPlaceStrides = 30;
constexpr int kMaxPlaceSteps = 300;  // Bounds the work where a camera hardly moves.

// A stretch's contrast is how much its colours differ over this many strides. A short stretch says
// little of that, so the contrast between rooms counts for a place's worth of views too.
constexpr double kContrastStrides = 15;
constexpr double kUsualContrast = 0.35;
// The price of a cut is this many times the contrast. Lower prices cut rooms in two. Without
// poses more views are dropped as repeats, so a room has fewer strides to pay with.
constexpr double kPriceInContrasts = 3.2;
constexpr double kUnposedPriceInContrasts = 2.4;
// These are in prices.
constexpr double kTurnPrice = 0;
constexpr double kDoorwayPrice = -2;
constexpr double kShortPlacePrice = 100;
constexpr double kExcessStridePrice = 1;

// The sides of a picture show a door's frame until the camera is about this far from it, so colours
// change that much too early. Without poses, a usual place is taken for five times as long.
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

// The colours of the ground that a step stands on, from the picture that shows it.
const ColourSignature* ColoursAround(std::span<const RouteStep> stretch, int step,
                                     double lead_frames) {
  constexpr int kReachSteps = 15;
  const View& view = *stretch[step].view;
  const auto miss = [&](const RouteStep& other) {
    if (!view.map_from_camera) {
      return std::abs(other.view->index + other.gaze * lead_frames - view.index);
    }
    if (!other.view->map_from_camera) return std::numeric_limits<double>::infinity();
    return cv::norm(*other.view->map_from_camera * cv::Vec3d(0, 0, kLeadM) -
                    view.map_from_camera->translation);
  };
  const int first = std::max(0, step - kReachSteps);
  const int end = std::min<int>(stretch.size(), step + kReachSteps + 1);
  return &std::ranges::min_element(stretch.subspan(first, end - first), {}, miss)->colours;
}

double PriceOfCut(Threshold threshold) {
  if (threshold == Threshold::kDoorway) return kDoorwayPrice;
  return threshold == Threshold::kTurn ? kTurnPrice : 1;
}

double PriceOfSize(int steps, double strides) {
  const bool is_short = steps < kMinPlaceSteps || strides < kMinPlaceStrides;
  return (is_short ? kShortPlacePrice : 0) +
         kExcessStridePrice * std::max(0.0, strides - kMaxPlaceStrides);
}

std::vector<int> BestEnds(std::span<const RouteStep> stretch, double lead_frames) {
  const int size = static_cast<int>(stretch.size());
  const std::vector<double> strides = CountStrides(stretch);
  const double price =
      (stretch.front().view->map_from_camera ? kPriceInContrasts : kUnposedPriceInContrasts) *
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
      const double prices = PriceOfCut(stretch[first].threshold) + PriceOfSize(end - first, length);
      best[end] = std::min(best[end], {best[first].first + scatter + price * prices, first});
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
