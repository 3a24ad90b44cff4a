#pragma once

#include <functional>
#include <span>

#include <absl/status/status.h>

#include "server/mapping/bundle.h"

namespace wayfix {

struct BundlePoint {
  PointTrack track;
  InverseRangePoint point;
};

// Moves the points, the views that are not fixed, and the passes' depth scales and odometry biases,
// to lower
//
//   Σ w cauchy(|reprojection error|²) + Σ w cauchy(|inverse depth error|²)
//     + Σ huber(|pose - prior|²) + Σ (depth scale - 1)²
//     + Σ cauchy(|motion error|²) + Σ |odometry bias|²,
//
// with every error in its own standard deviations. `loss_sigmas` is the scale of the Cauchy loss,
// and w shares the options' `independent_keypoints` among a view's observations.
// Without points, this optimises a pose graph.
// `proceed` is called after each iteration, and an error from it ends the work and is returned.
// Uses one thread, so that the result is repeatable.
absl::Status SolveBundle(Bundle& bundle, std::span<BundlePoint> points, double loss_sigmas,
                         const AdjustmentOptions& options,
                         const std::function<absl::Status()>& proceed);

// From the view's given pose to its estimate, in the map's axes: a shift in metres, and then a
// rotation vector.
cv::Vec6d CorrectionOf(const BundleView& view);

}  // namespace wayfix
