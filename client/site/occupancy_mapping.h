#pragma once

#include <span>

#include <absl/status/statusor.h>
#include <opencv2/core/mat.hpp>

#include "common/camera.h"
#include "wayfix/v1/map.pb.h"

namespace wayfix::client {

struct OccupancyOptions {
  double resolution_m = 0.05;
  double floor_m = 0;     // The floor's z in the map.
  double height_m = 1.5;  // The robot's. Whatever lies higher above the floor is no obstacle.
  double range_m = 5;     // Depth is too noisy beyond this.
};

// Draws an occupancy grid from posed depth images.
class OccupancyMapper {
 public:
  // The grid covers whatever can be seen from `cameras`, which is not empty. InvalidArgument for a
  // bad option, or a grid that would be too large.
  static absl::StatusOr<OccupancyMapper> Create(std::span<const Rigid3> cameras,
                                                const OccupancyOptions& options);

  // The pose is one of those given. `depth_m` is 0 where it is unknown.
  void Add(const Rigid3& map_from_camera, const Pinhole& pinhole, const cv::Mat1f& depth_m);

  // Cropped to what has been seen. Each cell is free, occupied or unknown.
  v1::Grid Finish() const;

 private:
  OccupancyMapper(const OccupancyOptions& options, cv::Point2d origin, cv::Size size);

  cv::Point CellOf(cv::Point2d position) const;

  OccupancyOptions options_;
  cv::Point2d origin_;
  // How many views saw something in each cell, and how many saw that it was empty down to the
  // floor.
  cv::Mat1w hits_;
  cv::Mat1w misses_;
  cv::Mat1b crossed_;  // Some view looked across it, though perhaps over something low.
  cv::Mat1b visited_;  // A camera stood in it.
};

}  // namespace wayfix::client
