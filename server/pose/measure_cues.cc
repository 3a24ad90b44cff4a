#include "server/pose/measure_cues.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "server/pose/shading.h"

namespace wayfix {
namespace {

// The picture is judged in a square grid of cells.
constexpr int kCellsPerSide = 6;
// The count of inliers is capped here, since a copy of a room can give as many as the room itself.
constexpr int kMostInliers = 200;
// Two pictures of one spot fall short of a perfect correlation by about this much.
constexpr double kShadeNoise = 0.05;

// Of the matches to be expected, the share in cells that have no inlier. A cell can give as many as
// it has features or expected points, whichever are fewer, so a blurred or bare one gives none.
double UnexplainedShare(const PoseQuery& query, const PoseFit& fit, const GuidedMatches& guided) {
  struct Cell {
    int features = 0;
    int points = 0;
    int inliers = 0;
  };
  const cv::Size size = query.frame.pinhole->size;
  std::array<Cell, kCellsPerSide * kCellsPerSide> cells;
  const auto cell_at = [&](cv::Point2f pixel) -> Cell& {
    return cells[std::clamp(cvFloor(pixel.y * kCellsPerSide / size.height), 0, kCellsPerSide - 1) *
                     kCellsPerSide +
                 std::clamp(cvFloor(pixel.x * kCellsPerSide / size.width), 0, kCellsPerSide - 1)];
  };
  for (const Keypoint& keypoint : query.index.features().keypoints)
    ++cell_at(keypoint.position).features;
  for (const cv::Point2f& pixel : guided.expected) ++cell_at(pixel).points;
  for (const Correspondence& match : fit.inliers) ++cell_at(match.keypoint.position).inliers;

  double expected = 0;
  double unexplained = 0;
  for (const Cell& cell : cells) {
    const int matches = std::max(cell.inliers, std::min(cell.features, cell.points));
    expected += matches;
    if (cell.inliers == 0) unexplained += matches;
  }
  return unexplained / expected;
}

// A point's range error lies along the ray from the keyframe that saw it.
double Closeness(const PoseFit& fit) {
  double sum = 0;
  int count = 0;
  for (const Correspondence& match : fit.inliers) {
    if (match.feature < 0) continue;
    const cv::Vec3d sight = match.point.position - fit.map_from_camera.pose.translation;
    sum += Matchability(cv::normalize(sight).dot(cv::normalize(match.point.range_error)));
    ++count;
  }
  return count > 0 ? sum / count : 0;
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

CueMeter::CueMeter(const PoseQuery& query)
    : query_(query), shade_image_(ShadeImage(query.frame.grey)) {}

PoseCues CueMeter::Measure(const PoseFit& fit, const GuidedMatches& guided) const {
  const Pinhole& pinhole = *query_.frame.pinhole;
  const Rigid3 camera_from_map = fit.map_from_camera.pose.Inverse();
  ShadeComparison shading(shade_image_, pinhole);
  for (const LoadedReference& reference : guided.references) {
    shading.Add(reference.points->shades, camera_from_map * reference.view().map_from_camera);
  }
  const double closeness = Closeness(fit);

  PoseCues cues{};

  cues[kLogInliers] = std::log(std::min(fit.spots, kMostInliers));
  cues[kInlierShare] = static_cast<double>(fit.inliers.size()) / guided.matches.size();
  cues[kUnexplained] = closeness * UnexplainedShare(query_, fit, guided);
  cues[kShadeAgreement] = closeness * -std::log(1 + kShadeNoise - shading.Correlation());
  cues[kFollowsLast] = query_.last ? FollowsLast(fit, *query_.last, query_.options) : 0;

  return cues;
}

}  // namespace wayfix
