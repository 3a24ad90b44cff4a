#include "client/eval/charts.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

namespace wayfix::client {
namespace {

// The unit square of a plot, in the chart's pixels.
double PlotX(double x) { return 56 + (360 * x); }
double PlotY(double y) { return 272 - (260 * y); }

std::string Plot(std::string_view x_title, std::string_view y_title, std::string_view marks) {
  std::string grid;
  for (int percent = 0; percent <= 100; percent += 25) {
    const double x = PlotX(percent / 100.0);
    const double y = PlotY(percent / 100.0);
    grid += fmt::format(
        R"(<path class="grid" d="M{0} 12V272M56 {1}H416"/>
<text x="{0}" y="288" text-anchor="middle">{2}%</text>
<text x="50" y="{1}" dy="4" text-anchor="end">{2}%</text>)",
        x, y, percent);
  }
  return fmt::format(
      R"svg(<svg viewBox="0 0 440 314" role="img" aria-label="{1} against {0}">
{2}{3}<text x="236" y="308" text-anchor="middle">{0}</text>
<text transform="translate(12 142) rotate(-90)" text-anchor="middle">{1}</text>
</svg>)svg",
      x_title, y_title, grid, marks);
}

// Lays out the timeline's cells. The row under the places' is "off the map".
class TimelineGrid {
 public:
  TimelineGrid(std::span<const std::string> places, std::size_t frames)
      : row_height_(std::clamp(600.0 / static_cast<double>(places.size() + 1), 2.0, 20.0)),
        frame_width_(kWidth / static_cast<double>(frames)) {
    for (const std::string& place : places) rows_.emplace(place, rows_.size());
  }

  double height() const { return Top("") + row_height_; }

  std::string Label(const std::string& place, std::string_view text) const {
    if (row_height_ < 11) return "";
    return fmt::format(R"(<text x="{}" y="{:.1f}" dy="4" text-anchor="end">{}</text>)", kLeft - 8,
                       Top(place) + (row_height_ / 2), EscapeHtml(text));
  }

  // `inset` is the share of the row left free above and below.
  std::string Cell(std::size_t frame, const std::string& place, double inset,
                   std::string_view style, std::string_view tip) const {
    return fmt::format(R"(<rect class="{}" x="{:.2f}" y="{:.1f}" width="{:.2f}" )"
                       R"(height="{:.1f}"><title>{}</title></rect>)",
                       style, kLeft + (frame_width_ * static_cast<double>(frame)),
                       Top(place) + (inset * row_height_), std::max(frame_width_, 1.0),
                       row_height_ * (1 - (2 * inset)), EscapeHtml(tip));
  }

  static constexpr double kLeft = 130;
  static constexpr double kWidth = 860;

 private:
  double Top(const std::string& place) const {
    const auto row = rows_.find(place);
    return row_height_ * static_cast<double>(row == rows_.end() ? rows_.size() : row->second);
  }

  double row_height_;
  double frame_width_;
  std::map<std::string, std::size_t> rows_;
};

}  // namespace

std::string_view OutcomeStyle(Outcome outcome) {
  if (outcome == Outcome::kRightFix) return "right";
  if (outcome == Outcome::kWrongFix) return "wrong";
  return outcome == Outcome::kMiss ? "miss" : "unsure";
}

std::string EscapeHtml(std::string_view text) {
  return absl::StrReplaceAll(std::string(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string TimelineChart(std::span<const Trial> trials, const Summary& summary) {
  const TimelineGrid grid(summary.places, trials.size());
  std::string bands = grid.Label("", "off the map");
  for (const std::string& place : summary.places) {
    bands += grid.Label(place, place);
  }
  std::string marks;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Trial& trial = trials[i];
    if (trial.truth != Truth::kUnlabelled) {
      bands += grid.Cell(i, trial.truth == Truth::kMapped ? trial.true_place : "", 0, "truth",
                         trial.source);
    }
    const bool names_place = trial.localized || trial.truth == Truth::kMapped;
    marks += grid.Cell(i, names_place ? trial.best_place : "", 0.25, OutcomeStyle(trial.outcome()),
                       fmt::format("{}: {}, {} {:.2f}", trial.source, trial.status,
                                   trial.best_place, trial.probability));
  }
  return fmt::format(
      R"(<svg viewBox="0 0 1000 {0:.0f}" role="img" aria-label="Timeline"
shape-rendering="crispEdges">{1}{2}<text x="{3}" y="{4:.0f}">frame 1</text>
<text x="{5}" y="{4:.0f}" text-anchor="end">{6}</text></svg>)",
      grid.height() + 22, bands, marks, TimelineGrid::kLeft, grid.height() + 16,
      TimelineGrid::kLeft + TimelineGrid::kWidth, trials.size());
}

std::string TrackingChart(std::span<const Trial> trials) {
  // Four decades, from 1 mm at the bottom to 10 m at the top.
  const auto height = [](double metres) {
    return 170 - 40 * std::log10(std::clamp(metres, 0.001, 10.0) / 0.001);
  };
  std::string grid;
  for (const double metres : {0.001, 0.01, 0.1, 1.0, 10.0}) {
    grid += fmt::format(
        R"(<path class="grid" d="M{0} {1:.0f}h{2}"/><text x="{0}" y="{1:.0f}" dx="-8" dy="4" text-anchor="end">{3:g} m</text>)",
        TimelineGrid::kLeft, height(metres), TimelineGrid::kWidth, metres);
  }
  std::string errors;
  std::string bounds;
  char pen = 'M';
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const std::optional<PoseError>& error = trials[i].tracked_error;
    if (error) {
      const double x = TimelineGrid::kLeft + TimelineGrid::kWidth * (static_cast<double>(i) + 0.5) /
                                                 static_cast<double>(trials.size());
      errors += fmt::format("{}{:.1f} {:.1f}", pen, x, height(error->distance_m));
      bounds += fmt::format("{}{:.1f} {:.1f}", pen, x, height(3 * trials[i].tracked_sigma_m));
    }
    pen = error ? 'L' : 'M';
  }
  return fmt::format(
      R"(<svg viewBox="0 0 1000 180" role="img" aria-label="Tracked error">{}
<path class="ideal" d="{}"/><path class="curve" d="{}"/></svg>)",
      grid, bounds, errors);
}

std::string PrecisionRecallChart(const Summary& summary) {
  std::string points;
  for (const OperatingPoint& point : summary.curve) {
    const double y = PlotY(point.precision);
    if (points.empty()) points = fmt::format("{},{:.1f}", PlotX(0), y);
    points += fmt::format(" {:.1f},{:.1f}", PlotX(point.recall), y);
  }
  return Plot("Recall", "Precision",
              fmt::format(R"(<polyline class="curve" points="{}"/>)", points));
}

std::string CalibrationChart(const Summary& summary) {
  std::string marks = R"(<path class="ideal" d="M56 272L416 12"/>)";
  for (const auto& [probability, right] : summary.calibration) {
    marks += fmt::format(R"(<circle class="right" cx="{:.1f}" cy="{:.1f}" r="{:.1f}">)"
                         "<title>{} of {} right</title></circle>",
                         PlotX(probability), PlotY(right.fraction().value_or(0)),
                         3 + (8 * std::sqrt(static_cast<double>(right.total) / summary.frames)),
                         right.count, right.total);
  }
  return Plot("Probability given", "Share right", marks);
}

}  // namespace wayfix::client
