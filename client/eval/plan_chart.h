#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <opencv2/core/types.hpp>

#include "client/eval/trial.h"
#include "wayfix/v1/map.pb.h"

namespace wayfix::client {

// Draws frames where they were truly taken, seen from above, over the map's grid, outlines and
// views. Each drawing is an <svg> element, styled by the report's CSS classes.
class PlanChart {
 public:
  // `trials` must outlive the chart.
  PlanChart(const v1::Topology& topology, std::span<const v1::View> views,
            std::span<const Trial> trials);

  // Whether no frame has a true position.
  bool empty() const { return backdrop_.empty(); }

  // Every frame, by its outcome. A page needs this before it can show any Excerpt.
  std::string Overview() const;
  // Only the trials with these indices.
  std::string Excerpt(std::span<const std::size_t> indices) const;

 private:
  cv::Point2d FromAbove(const cv::Vec3d& position) const;
  cv::Point2d ToPixels(const cv::Point2d& from_above) const;
  void FitTo(const std::vector<cv::Point2d>& points);
  std::string DrawGrid(const v1::Grid& grid) const;
  std::string DrawOutline(const v1::Place& place) const;
  std::string DrawNames(const v1::Topology& topology, std::span<const v1::View> views) const;
  std::string DrawScale() const;
  std::string DrawTrackedPath() const;
  std::string DrawTrial(const Trial& trial, double radius_px) const;

  std::span<const Trial> trials_;
  int north_axis_ = 1;  // The map's axis that points up the page.
  cv::Point2d centre_;
  double pixels_per_m_ = 1;
  cv::Size2d size_px_;
  std::string backdrop_;
  std::string names_;
};

}  // namespace wayfix::client
