#include "client/site/occupancy_mapping.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include <opencv2/imgproc.hpp>

#include "common/status.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

constexpr double kMostCells = 64e6;
constexpr int kSamplesAcross = 160;
constexpr int kBearings = 720;
// Anything this far above the floor is an obstacle. Errors of depth and tilt grow with the range.
constexpr double kStepM = 0.1;
constexpr double kStepPerM = 0.02;

// What one view shows in one direction, as distances along the floor.
struct Bearing {
  double nearest_floor_m = std::numeric_limits<double>::infinity();
  double nearest_obstacle_m = std::numeric_limits<double>::infinity();
  double farthest_m = 0;
};

}  // namespace

absl::StatusOr<OccupancyMapper> OccupancyMapper::Create(std::span<const Rigid3> cameras,
                                                        const OccupancyOptions& options) {
  if (!(options.resolution_m >= 0.005 && options.resolution_m <= 1)) {
    return InvalidArgument("the resolution is {} m; must be from 0.005 to 1", options.resolution_m);
  }
  if (!(options.height_m > kStepM)) {
    return InvalidArgument("the height is {} m; must be over {}", options.height_m, kStepM);
  }
  if (!std::isfinite(options.floor_m)) {
    return InvalidArgument("the floor is at {} m; must be a number", options.floor_m);
  }
  const auto x_of = [](const Rigid3& pose) { return pose.translation[0]; };
  const auto y_of = [](const Rigid3& pose) { return pose.translation[1]; };
  const auto [left, right] = std::ranges::minmax(cameras, {}, x_of);
  const auto [bottom, top] = std::ranges::minmax(cameras, {}, y_of);
  const double cell_m = options.resolution_m;
  const double margin_m = options.range_m + 4 * cell_m;
  const cv::Point2d origin(std::floor((x_of(left) - margin_m) / cell_m) * cell_m,
                           std::floor((y_of(bottom) - margin_m) / cell_m) * cell_m);
  const cv::Point2d cells =
      (cv::Point2d(x_of(right) + margin_m, y_of(top) + margin_m) - origin) / cell_m;
  if (cells.x * cells.y > kMostCells) {
    return InvalidArgument(
        "the grid would have {:.0f} x {:.0f} cells; the limit is {:.0f}, so "
        "choose a coarser resolution",
        cells.x, cells.y, kMostCells);
  }
  return OccupancyMapper(options, origin, {cvCeil(cells.x), cvCeil(cells.y)});
}

OccupancyMapper::OccupancyMapper(const OccupancyOptions& options, cv::Point2d origin, cv::Size size)
    : options_(options),
      origin_(origin),
      hits_(size, 0),
      misses_(size, 0),
      crossed_(size, 0),
      visited_(size, 0) {}

cv::Point OccupancyMapper::CellOf(cv::Point2d position) const {
  const cv::Point2d cell = (position - origin_) / options_.resolution_m;
  return {cvFloor(cell.x), cvFloor(cell.y)};
}

void OccupancyMapper::Add(const Rigid3& map_from_camera, const Pinhole& pinhole,
                          const cv::Mat1f& depth_m) {
  const cv::Point2d camera(map_from_camera.translation[0], map_from_camera.translation[1]);
  const int reach = cvCeil(options_.range_m / options_.resolution_m) + 1;
  const cv::Rect window(CellOf(camera) - cv::Point(reach, reach),
                        cv::Size(2 * reach + 1, 2 * reach + 1));
  const auto cell_at = [&](cv::Point2d offset) { return CellOf(camera + offset) - window.tl(); };
  cv::Mat1w hit(window.size(), 0);
  std::vector<Bearing> bearings(kBearings);
  const int stride = std::max(1, depth_m.cols / kSamplesAcross);
  for (int y = 0; y < depth_m.rows; y += stride) {
    for (int x = 0; x < depth_m.cols; x += stride) {
      if (!(depth_m(y, x) > 0)) continue;
      const cv::Vec3d point = map_from_camera * pinhole.Lift(cv::Point(x, y), depth_m(y, x));
      const cv::Point2d offset = cv::Point2d(point[0], point[1]) - camera;
      const double distance_m = cv::norm(offset);
      const double height_m = point[2] - options_.floor_m;
      if (height_m > options_.height_m) continue;
      const double turns = std::atan2(offset.y, offset.x) / (2 * std::numbers::pi);
      Bearing& bearing = bearings[(cvRound(turns * kBearings) + kBearings) % kBearings];
      bearing.farthest_m = std::max(bearing.farthest_m, std::min(distance_m, options_.range_m));
      if (distance_m > options_.range_m) continue;
      const double step_m = kStepM + kStepPerM * distance_m;
      if (height_m > step_m) {
        hit(cell_at(offset)) = 1;
        bearing.nearest_obstacle_m = std::min(bearing.nearest_obstacle_m, distance_m);
      } else if (height_m > -step_m) {
        bearing.nearest_floor_m = std::min(bearing.nearest_floor_m, distance_m);
      }
    }
  }

  cv::Mat1w miss(window.size(), 0);
  cv::Mat1b crossed = crossed_(window);
  for (int i = 0; i < kBearings; ++i) {
    const Bearing& bearing = bearings[i];
    const double angle = 2 * std::numbers::pi * i / kBearings;
    const cv::Point2d along(std::cos(angle), std::sin(angle));
    const double clear_m =
        std::min(bearing.farthest_m, bearing.nearest_obstacle_m - options_.resolution_m);
    if (clear_m <= 0) continue;
    cv::line(crossed, cell_at({}), cell_at(along * clear_m), 1);
    if (bearing.nearest_floor_m < clear_m) {
      cv::line(miss, cell_at(along * bearing.nearest_floor_m), cell_at(along * clear_m), 1);
    }
  }
  miss.setTo(0, hit > 0);
  hits_(window) += hit;
  misses_(window) += miss;
  visited_(CellOf(camera)) = 1;
}

v1::Grid OccupancyMapper::Finish() const {
  constexpr int kUnknown = -1;
  constexpr int kFree = 0;
  constexpr int kOccupied = 100;
  // One view alone may have seen noise. Something that far more views saw through was passing by.
  constexpr int kMissesPerHit = 3;
  const cv::Mat occupied = (hits_ >= 2) & (kMissesPerHit * hits_ > misses_) & (visited_ == 0);
  cv::Mat_<std::int8_t> cells(hits_.size(), kUnknown);
  cells.setTo(kFree, crossed_ | visited_);
  cells.setTo(kOccupied, occupied);
  const cv::Rect seen = cv::boundingRect(cells != kUnknown) - cv::Point(1, 1) + cv::Size(2, 2);
  const cv::Mat cropped = cells(seen & cv::Rect({}, cells.size())).clone();

  v1::Grid grid;
  grid.set_width(cropped.cols);
  grid.set_height(cropped.rows);
  grid.set_resolution_m(options_.resolution_m);
  const cv::Point2d corner = origin_ + cv::Point2d(seen.tl()) * options_.resolution_m;
  *grid.mutable_map_from_grid() = ToWire(Rigid3::FromPlanar(corner.x, corner.y, 0));
  grid.set_occupancy(cropped.data, cropped.total());
  return grid;
}

}  // namespace wayfix::client
