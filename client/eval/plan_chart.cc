#include "client/eval/plan_chart.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <numbers>
#include <utility>

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <opencv2/imgproc.hpp>

#include "client/eval/charts.h"
#include "common/image_codec.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

constexpr double kWidthPx = 1000;
constexpr double kTallestPx = 620;
constexpr double kMarginPx = 30;
constexpr double kLongestGridSidePx = 1600;

// Along one axis, of points that are not empty.
template <typename Points, typename Coordinate>
std::pair<double, double> Extent(const Points& points, Coordinate coordinate) {
  const auto [low, high] = std::ranges::minmax_element(points, {}, coordinate);
  return {coordinate(*low), coordinate(*high)};
}

// z is up, unless the poses plainly spread along it instead of y, as those of a camera's own frame
// do.
int NorthAxis(const std::vector<cv::Vec3d>& positions) {
  const auto spread = [&](int axis) {
    const auto [low, high] = Extent(positions, [&](const cv::Vec3d& at) { return at[axis]; });
    return high - low;
  };
  return spread(2) > 1 + 2 * spread(1) ? 2 : 1;
}

}  // namespace

PlanChart::PlanChart(const v1::Topology& topology, std::span<const v1::View> views,
                     std::span<const Trial> trials)
    : trials_(trials) {
  std::vector<cv::Vec3d> positions;
  for (const Trial& trial : trials) {
    if (trial.true_position) positions.push_back(*trial.true_position);
  }
  if (positions.empty()) return;
  const std::size_t first_view = positions.size();
  for (const v1::View& view : views) {
    const v1::Vector3& at = view.map_from_camera().position();
    if (view.has_map_from_camera()) positions.emplace_back(at.x(), at.y(), at.z());
  }
  std::vector<cv::Point2d> points;
  for (const v1::Place& place : topology.places()) {
    for (const v1::Point2& corner : place.outline()) points.emplace_back(corner.x(), corner.y());
  }
  if (points.empty() && !topology.has_grid()) north_axis_ = NorthAxis(positions);
  for (const cv::Vec3d& position : positions) points.push_back(FromAbove(position));
  FitTo(points);

  backdrop_ = DrawGrid(topology.grid());
  for (const v1::Place& place : topology.places()) backdrop_ += DrawOutline(place);
  backdrop_ += R"(<path class="views" d=")";
  for (const cv::Vec3d& position : std::span(positions).subspan(first_view)) {
    const cv::Point2d at = ToPixels(FromAbove(position));
    backdrop_ += fmt::format("M{:.0f} {:.0f}h0", at.x, at.y);
  }
  backdrop_ += R"("/>)";
  names_ = DrawNames(topology, views);
}

std::string PlanChart::Overview() const {
  if (empty()) return "";
  // Failures come last, so that nothing hides them.
  std::string marks = DrawTrackedPath();
  for (const Outcome outcome : {Outcome::kNotScored, Outcome::kRefusal, Outcome::kRightFix,
                                Outcome::kMiss, Outcome::kWrongFix}) {
    for (const Trial& trial : trials_) {
      if (trial.outcome() == outcome) marks += DrawTrial(trial, 4);
    }
  }
  return fmt::format(
      R"(<svg class="plan" viewBox="0 0 {0:.0f} {1:.0f}" width="{0:.0f}" role="img" aria-label="Floor plan">
<g id="backdrop">{2}</g>{3}{4}{5}</svg>)",
      size_px_.width, size_px_.height, backdrop_, marks, names_, DrawScale());
}

std::string PlanChart::Excerpt(std::span<const std::size_t> indices) const {
  if (empty()) return "";
  std::string marks;
  for (const std::size_t index : indices) marks += DrawTrial(trials_[index], 11);
  return fmt::format(
      R"(<svg viewBox="0 0 {:.0f} {:.0f}" role="img" aria-label="Where"><use href="#backdrop"/>{}</svg>)",
      size_px_.width, size_px_.height, marks);
}

cv::Point2d PlanChart::FromAbove(const cv::Vec3d& position) const {
  return {position[0], position[north_axis_]};
}

cv::Point2d PlanChart::ToPixels(const cv::Point2d& from_above) const {
  const cv::Point2d offset = (from_above - centre_) * pixels_per_m_;
  return {size_px_.width / 2 + offset.x, size_px_.height / 2 - offset.y};
}

void PlanChart::FitTo(const std::vector<cv::Point2d>& points) {
  const auto [west, east] = Extent(points, [](const cv::Point2d& at) { return at.x; });
  const auto [south, north] = Extent(points, [](const cv::Point2d& at) { return at.y; });
  const cv::Size2d size_m(std::max(east - west, 1.0), std::max(north - south, 1.0));
  centre_ = {(west + east) / 2, (south + north) / 2};
  pixels_per_m_ = std::min((kWidthPx - 2 * kMarginPx) / size_m.width,
                           (kTallestPx - 2 * kMarginPx) / size_m.height);
  size_px_ = size_m * pixels_per_m_ + cv::Size2d(2 * kMarginPx, 2 * kMarginPx);
  size_px_.width = std::max(size_px_.width, kWidthPx / 3);  // Leaves room for the scale.
}

std::string PlanChart::DrawGrid(const v1::Grid& grid) const {
  const absl::StatusOr<Rigid3> map_from_grid = FromWire(grid.map_from_grid());
  const std::string& cells = grid.occupancy();
  if (!map_from_grid.ok() || cells.empty() ||
      cells.size() != std::uint64_t{grid.width()} * grid.height()) {
    return "";
  }
  cv::Mat1b image(static_cast<int>(grid.height()), static_cast<int>(grid.width()));
  std::ranges::transform(cells, image.data, [](char cell) {
    const auto occupancy = static_cast<std::int8_t>(cell);
    return static_cast<std::uint8_t>(occupancy < 0 ? 240 : 255 - occupancy);
  });
  if (const double shrink = kLongestGridSidePx / std::max(image.rows, image.cols); shrink < 1) {
    const cv::Size size(cvCeil(image.cols * shrink), cvCeil(image.rows * shrink));
    cv::resize(image, image, size, 0, 0, cv::INTER_AREA);
  }
  const cv::Point2d origin = ToPixels(FromAbove(map_from_grid->translation));
  const double yaw = std::atan2(map_from_grid->rotation(1, 0), map_from_grid->rotation(0, 0));
  const double cell_px = grid.resolution_m() * pixels_per_m_;
  return fmt::format(
      R"svg(<image transform="translate({:.1f} {:.1f}) scale(1 -1) rotate({:.3f})" width="{:.1f}" height="{:.1f}"
preserveAspectRatio="none" href="data:image/png;base64,{}"/>)svg",
      origin.x, origin.y, yaw * 180 / std::numbers::pi, grid.width() * cell_px,
      grid.height() * cell_px, absl::Base64Escape(EncodePng(image)));
}

std::string PlanChart::DrawOutline(const v1::Place& place) const {
  std::string corners;
  for (const v1::Point2& corner : place.outline()) {
    const cv::Point2d at = ToPixels({corner.x(), corner.y()});
    corners += fmt::format("{:.1f},{:.1f} ", at.x, at.y);
  }
  return corners.empty() ? "" : fmt::format(R"(<polygon class="outline" points="{}"/>)", corners);
}

// A name stands in the top of its outline, or else over the place's middle view. One that would
// cover another is left out.
std::string PlanChart::DrawNames(const v1::Topology& topology,
                                 std::span<const v1::View> views) const {
  constexpr double kLetterPx = 7;
  constexpr double kLinePx = 16;
  std::map<std::string, std::vector<cv::Point2d>> view_positions;
  for (const v1::View& view : views) {
    const v1::Vector3& at = view.map_from_camera().position();
    if (!view.has_map_from_camera()) continue;
    view_positions[view.place()].push_back(FromAbove({at.x(), at.y(), at.z()}));
  }
  std::string names;
  std::vector<cv::Rect2d> taken;
  for (const v1::Place& place : topology.places()) {
    const std::vector<cv::Point2d>& positions = view_positions[place.name()];
    cv::Point2d at;
    if (const auto& outline = place.outline(); !outline.empty()) {
      const auto [west, east] = Extent(outline, [](const v1::Point2& each) { return each.x(); });
      const double north = Extent(outline, [](const v1::Point2& each) { return each.y(); }).second;
      at = ToPixels({(west + east) / 2, north}) + cv::Point2d(0, kLinePx);
    } else if (!positions.empty()) {
      at = ToPixels(positions[positions.size() / 2]) - cv::Point2d(0, kLinePx / 2);
    } else {
      continue;
    }
    const double width = kLetterPx * static_cast<double>(place.name().size() + 1);
    const cv::Rect2d box(at.x - width / 2, at.y - kLinePx, width, kLinePx);
    const auto is_covered = [&](const cv::Rect2d& other) { return !(box & other).empty(); };
    if (std::ranges::any_of(taken, is_covered)) continue;
    taken.push_back(box);
    names += fmt::format(R"(<text class="name" x="{:.0f}" y="{:.0f}">{}</text>)", at.x, at.y,
                         EscapeHtml(place.name()));
  }
  return names;
}

std::string PlanChart::DrawScale() const {
  const double length_m = std::pow(10, std::floor(std::log10(kWidthPx / 4 / pixels_per_m_)));
  return fmt::format(
      R"(<path class="scale" d="M{0} {1:.0f}h{2:.1f}"/><text x="{3:.0f}" y="{1:.0f}" dy="4">{4:g} m</text>)",
      kMarginPx, size_px_.height - 10, length_m * pixels_per_m_,
      kMarginPx + length_m * pixels_per_m_ + 6, length_m);
}

std::string PlanChart::DrawTrackedPath() const {
  std::string path;
  bool drawing = false;
  for (const Trial& trial : trials_) {
    if (trial.tracked_position) {
      const cv::Point2d at = ToPixels(FromAbove(*trial.tracked_position));
      path +=
          fmt::format("{}{:.1f} {:.1f}", drawing && !trial.starts_afresh ? 'L' : 'M', at.x, at.y);
    }
    drawing = trial.tracked_position.has_value();
  }
  return fmt::format(R"(<path class="tracked" d="{}"/>)", path);
}

std::string PlanChart::DrawTrial(const Trial& trial, double radius_px) const {
  if (!trial.true_position) return "";
  const cv::Point2d at = ToPixels(FromAbove(*trial.true_position));
  std::string mark;
  if (trial.outcome() == Outcome::kWrongFix && trial.claimed_position) {
    const cv::Point2d claimed = ToPixels(FromAbove(*trial.claimed_position));
    mark = fmt::format(R"(<path class="claim" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", at.x, at.y,
                       claimed.x, claimed.y);
  }
  return mark +
         fmt::format(
             R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}</title></circle>)",
             OutcomeStyle(trial.outcome()), at.x, at.y, radius_px,
             EscapeHtml(fmt::format("{}: {}. {}", trial.source, trial.status,
                                    trial.localized ? trial.mistake : trial.reason)));
}

}  // namespace wayfix::client
