#include "server/training/junctions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace wayfix {
namespace {

constexpr double kScanReachM = 4;
constexpr int kScanRays = 90;
// Obstacles further to the side than this are ignored in a width.
constexpr double kOpenSideM = 2.5;
constexpr double kWidestDoorwayM = 2.1;  // A double door.
constexpr double kLongestDoorwayM = 2.5;
// A doorway's width varies by less than half of this, and the way opens by this much within
// kOpeningReachM of each end.
constexpr double kOpeningM = 0.4;
constexpr double kOpeningReachM = 1;
constexpr double kWidestCorridorM = 3.5;
// A turn is the angle between the straight lines to the points this far back and ahead. One that is
// sharper than kSharpestTurnDeg is a U-turn, which stays in the same place.
constexpr double kTurnLegM = 2;
constexpr double kLeastTurnDeg = 50;
constexpr double kSharpestTurnDeg = 150;

class Path {
 public:
  explicit Path(std::span<const PathPoint> points) : points_(points), travelled_m_(points.size()) {
    for (int i = 1; i < size(); ++i) {
      travelled_m_[i] = travelled_m_[i - 1] + cv::norm(points[i].position - points[i - 1].position);
    }
    for (int i = 0; i < size(); ++i) widths_m_.push_back(MeasureWidth(i));
  }

  // If `point` is the narrowest point of a doorway, returns the first point past the doorway's
  // middle.
  std::optional<int> DoorwayAt(int point) const {
    const double width_m = widths_m_[point];
    if (width_m > kWidestDoorwayM) return std::nullopt;
    const auto is_inside = [&](int other) {
      return other >= 0 && other < size() && widths_m_[other] < width_m + kOpeningM / 2;
    };
    int first = point;
    int last = point;
    while (is_inside(first - 1) && Between(first, point) <= kLongestDoorwayM) --first;
    while (is_inside(last + 1) && Between(point, last) <= kLongestDoorwayM) ++last;
    const auto opens = [&](int from, int to) {
      return *std::max_element(widths_m_.begin() + from, widths_m_.begin() + to + 1) >=
             width_m + kOpeningM;
    };
    if (std::min_element(&widths_m_[first], &widths_m_[last] + 1) != &widths_m_[point] ||
        Between(first, last) > kLongestDoorwayM || !opens(Back(first, kOpeningReachM), first) ||
        !opens(last, Ahead(last, kOpeningReachM))) {
      return std::nullopt;
    }
    return Ahead(first, Between(first, last) / 2);
  }

  bool TurnsAt(int point) const {
    const double turn_deg = TurnDeg(point);
    if (turn_deg < kLeastTurnDeg || turn_deg > kSharpestTurnDeg) return false;
    const int first = Back(point, kTurnLegM / 2);
    const int last = Ahead(point, kTurnLegM / 2);
    for (int other = first; other <= last; ++other) {
      if (TurnDeg(other) > turn_deg) return false;
    }
    // The corner itself is always wide.
    return !points_[point].obstacles ||
           std::min(widths_m_[first], widths_m_[last]) <= kWidestCorridorM;
  }

 private:
  int size() const { return static_cast<int>(points_.size()); }
  double Between(int from, int to) const { return travelled_m_[to] - travelled_m_[from]; }

  // The nearest point that is at least so far along the path, or else its end.
  int Ahead(int point, double distance_m) const {
    const auto found = std::lower_bound(travelled_m_.begin() + point, travelled_m_.end(),
                                        travelled_m_[point] + distance_m);
    return std::min<int>(found - travelled_m_.begin(), size() - 1);
  }
  int Back(int point, double distance_m) const {
    const auto found = std::ranges::upper_bound(travelled_m_, travelled_m_[point] - distance_m);
    return std::max<int>(found - travelled_m_.begin() - 1, 0);
  }

  double TurnDeg(int point) const {
    const cv::Point2d in = points_[point].position - points_[Back(point, kTurnLegM)].position;
    const cv::Point2d out = points_[Ahead(point, kTurnLegM)].position - points_[point].position;
    if (std::min(cv::norm(in), cv::norm(out)) < kTurnLegM / 2) return 0;
    return std::abs(std::atan2(in.cross(out), in.dot(out))) * 180 / std::numbers::pi;
  }

  // The free width across the direction of travel. It uses the scans of nearby points too, since a
  // camera sees the walls beside a point only from further along the path.
  double MeasureWidth(int point) const {
    constexpr double kChordM = 0.5;
    const cv::Point2d here = points_[point].position;
    const cv::Point2d chord =
        points_[Ahead(point, kChordM)].position - points_[Back(point, kChordM)].position;
    if (cv::norm(chord) < kChordM / 2) return 2 * kOpenSideM;
    const cv::Point2d forward = chord / cv::norm(chord);
    // The strips of successive points meet, so that no thin wall falls between them.
    const double half_strip_m = std::clamp(
        Between(std::max(point - 1, 0), std::min(point + 1, size() - 1)) / 3, 0.15, kChordM);
    double left_m = kOpenSideM;
    double right_m = kOpenSideM;
    const int last = Ahead(point, kScanReachM);
    for (int other = Back(point, kScanReachM); other <= last;
         other = std::max(other + 1, Ahead(other, kChordM / 4))) {
      const std::optional<ObstacleScan>& scan = points_[other].obstacles;
      if (!scan) continue;
      for (const cv::Point2d& obstacle : *scan) {
        if (std::abs(forward.dot(obstacle - here)) > half_strip_m) continue;
        const double aside_m = forward.cross(obstacle - here);
        double& side_m = aside_m > 0 ? left_m : right_m;
        side_m = std::min(side_m, std::abs(aside_m));
      }
    }
    return left_m + right_m;
  }

  std::span<const PathPoint> points_;
  std::vector<double> travelled_m_;
  std::vector<double> widths_m_;
};

}  // namespace

ObstacleScan ScanGrid(const Grid& grid, const cv::Vec3d& position) {
  constexpr int kOccupied = 50;
  const cv::Vec3d start = grid.map_from_grid.Inverse() * position / grid.resolution_m;
  const double reach = std::min<double>(kScanReachM / grid.resolution_m, grid.width + grid.height);
  ObstacleScan scan;
  for (int ray = 0; ray < kScanRays; ++ray) {
    const double angle = 2 * std::numbers::pi * ray / kScanRays;
    const cv::Vec3d half_cell(std::cos(angle) / 2, std::sin(angle) / 2, 0);
    for (int step = 1; step < 2 * reach; ++step) {
      const cv::Vec3d at = start + step * half_cell;
      if (!(at[0] >= 0 && at[0] < grid.width && at[1] >= 0 && at[1] < grid.height)) break;
      const std::size_t cell =
          static_cast<std::size_t>(at[1]) * grid.width + static_cast<std::size_t>(at[0]);
      if (grid.occupancy[cell] < kOccupied) continue;
      const cv::Vec3d hit = grid.CenterOf(cell);
      scan.emplace_back(hit[0], hit[1]);
      break;
    }
  }
  return scan;
}

ObstacleScan ScanDepth(const Frame& frame, const Rigid3& map_from_camera) {
  constexpr double kBelowM = 0.05;
  constexpr double kAboveM = 0.6;
  const cv::Mat1f& depth_m = frame.depth_m;
  const int stride = std::max(1, depth_m.cols / kScanRays);
  ObstacleScan scan;
  std::vector<std::pair<float, cv::Point2d>> column;
  for (int x = 0; x < depth_m.cols; x += stride) {
    column.clear();
    for (int y = 0; y < depth_m.rows; y += stride) {
      if (!(depth_m(y, x) > 0 && depth_m(y, x) < kScanReachM)) continue;
      const cv::Vec3d point =
          map_from_camera * frame.pinhole->Lift(cv::Point2d(x, y), depth_m(y, x));
      const double rise_m = point[2] - map_from_camera.translation[2];
      if (rise_m < -kBelowM || rise_m > kAboveM) continue;
      column.emplace_back(depth_m(y, x), cv::Point2d(point[0], point[1]));
    }
    if (column.size() < 3) continue;
    // The median passes over the stray pixels of stereo and of depth edges.
    const auto median = column.begin() + std::ssize(column) / 2;
    std::ranges::nth_element(column, median, {}, &std::pair<float, cv::Point2d>::first);
    scan.push_back(median->second);
  }
  return scan;
}

std::vector<Junction> FindJunctions(std::span<const PathPoint> path) {
  const Path measured(path);
  std::vector<Junction> junctions(path.size(), Junction::kNone);
  for (int point = 0; point < std::ssize(path); ++point) {
    if (measured.TurnsAt(point)) junctions[point] = std::max(junctions[point], Junction::kTurn);
    if (const auto doorway = measured.DoorwayAt(point)) junctions[*doorway] = Junction::kDoorway;
  }
  return junctions;
}

}  // namespace wayfix
