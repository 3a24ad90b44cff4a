#include "server/pose/measure_cues.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "server/pose/shading.h"

namespace wayfix {
namespace {

// The picture is judged in a square grid of cells.
constexpr int kSide = 6;
// Beyond this many, further inliers say nothing new: a copy of a room gives as many.
constexpr int kMostInliers = 200;

struct Cell {
  int features = 0;
  int expected = 0;
  int inliers = 0;
};
using Cells = std::array<Cell, kSide * kSide>;

Cells CountInCells(const PoseQuery& query, const PoseFit& fit, const GuidedMatches& guided) {
  const cv::Size size = query.frame.pinhole->size;
  Cells cells;
  const auto cell_at = [&](cv::Point2f pixel) -> Cell& {
    return cells[std::clamp(cvFloor(pixel.y * kSide / size.height), 0, kSide - 1) * kSide +
                 std::clamp(cvFloor(pixel.x * kSide / size.width), 0, kSide - 1)];
  };
  for (const Keypoint& keypoint : query.features.keypoints) ++cell_at(keypoint.position).features;
  for (const cv::Point2f& pixel : guided.expected) ++cell_at(pixel).expected;
  for (const PointMatch& match : query.landmark_points) ++cell_at(match.pixel).expected;
  for (const Correspondence& match : fit.inliers) ++cell_at(match.keypoint.position).inliers;
  return cells;
}

void MeasureCoverage(const Cells& cells, PoseCues& cues) {
  double features = 1;
  double inliers = 1;
  double possible = 1;
  double possible_explained = 0;
  double features_explained = 0;
  for (const Cell& cell : cells) {
    const int most = std::max(cell.inliers, std::min(cell.features, cell.expected));
    features += std::max(cell.inliers, cell.features);
    inliers += cell.inliers;
    possible += most;
    if (cell.inliers == 0) continue;
    possible_explained += most;
    features_explained += std::max(cell.inliers, cell.features);
  }
  cues[kLogFoundShare] = std::log(inliers / possible);
  cues[kExpectedExplained] = possible_explained / possible;
  cues[kPictureExplained] = features_explained / features;
}

double RootMeanSquareError(const PoseFit& fit, const Pinhole& pinhole) {
  const Rigid3 camera_from_map = fit.map_from_camera.pose.Inverse();
  double sum = 0;
  for (const Correspondence& match : fit.inliers) {
    if (const auto seen = Projection::Of(match.point, pinhole, camera_from_map)) {
      sum += seen->SquaredError(match.keypoint);
    }
  }
  return std::sqrt(sum / static_cast<double>(fit.inliers.size()));
}

double FollowsLast(const PoseFit& fit, const LastPose& last, const PoseOptions& options) {
  const double steps =
      ViewpointChange(fit.map_from_camera.pose, last.map_from_camera, fit.depth_m) /
      PossibleChange(last, options);
  return std::exp(-steps * steps / 2) / (1 + static_cast<double>(last.frames_missed));
}

}  // namespace

double ViewpointChange(const Rigid3& a, const Rigid3& b, double depth_m) {
  return std::hypot(AngleBetween(a.rotation, b.rotation),
                    cv::norm(a.translation - b.translation) / depth_m);
}

double PossibleChange(const LastPose& last, const PoseOptions& options) {
  return options.step_rad * std::sqrt(1 + static_cast<double>(last.frames_missed));
}

CueMeter::CueMeter(const PoseQuery& query, const PointMatcher& matcher)
    : query_(query), matcher_(matcher), shade_image_(ShadeImage(query.frame.grey)) {}

PoseCues CueMeter::Measure(const PoseFit& fit, const GuidedMatches& guided) const {
  const Pinhole& pinhole = *query_.frame.pinhole;
  const Rigid3 camera_from_map = fit.map_from_camera.pose.Inverse();
  ShadeComparison shading(shade_image_, pinhole);
  for (const LoadedVantage& vantage : guided.vantages) {
    shading.Add(vantage.points->shades, camera_from_map * vantage.view().map_from_camera);
  }
  const int distinctive = CountSpots(matcher_.Distinctive(fit.inliers, guided));

  PoseCues cues{};
  cues[kPoseBias] = 1;
  cues[kLogInliers] = std::log(std::min(fit.spots, kMostInliers));
  cues[kLogDistinctive] = std::log1p(std::min(distinctive, kMostInliers));
  MeasureCoverage(CountInCells(query_, fit, guided), cues);
  cues[kResidual] = RootMeanSquareError(fit, pinhole);
  cues[kShadeCorrelation] = shading.Correlation();
  cues[kLogSigma] =
      std::log(std::clamp(PositionSigma(fit.map_from_camera) / fit.depth_m, 1e-3, 1.));
  cues[kFollowsLast] = query_.last ? FollowsLast(fit, *query_.last, query_.options) : 0;
  cues[kLandmarksAlone] = guided.expected.empty() ? 1 : 0;
  return cues;
}

}  // namespace wayfix
