#include "client/eval/report.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <tuple>
#include <utility>

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "client/eval/charts.h"
#include "client/eval/figures.h"

namespace wayfix::client {
namespace {

constexpr std::string_view kStyle = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff;
  max-width: 1000px; margin: 2.5rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; margin: 0; overflow-wrap: anywhere; }
h2 { font-size: 1.1rem; margin: 2.2rem 0 .3rem; }
p, small, figcaption { color: #566173; margin: .2rem 0 .8rem; }
.figures { display: grid; gap: .6rem; margin-top: 1.2rem;
  grid-template-columns: repeat(auto-fill, minmax(230px, 1fr)); }
.figures div { background: #f4f6f9; border-radius: 6px; padding: .6rem .8rem; }
.figures b { display: block; font-size: 1.5rem; }
.halves { display: grid; gap: 0 2rem;
  grid-template-columns: repeat(auto-fit, minmax(320px, 1fr)); }
svg text { font-size: 12px; fill: #566173; }
.grid { stroke: #e3e7ee; } .ideal { fill: none; stroke: #8792a3; stroke-dasharray: 4; }
.curve { fill: none; stroke: #1f6fd0; stroke-width: 2.5; }
.truth { fill: #e3e9f2; } .right { fill: #1f6fd0; } .wrong { fill: #d9480f; }
.miss { fill: #e8b10a; } .unsure { fill: #8792a3; }
.plan { display: block; max-width: 100%; margin: auto; }
.outline { fill: none; stroke: #b9c2d0; stroke-dasharray: 3; }
.views { stroke: #dbe2ec; stroke-width: 14; stroke-linecap: round; }
.tracked { fill: none; stroke: #1f6fd0; } .scale { stroke: #566173; stroke-width: 2; }
.name { text-anchor: middle; paint-order: stroke; stroke: #fff; stroke-width: 3; }
.claim { stroke: #d9480f; stroke-opacity: .5; vector-effect: non-scaling-stroke; }
.key svg { margin: 0 .3rem 0 1rem; }
.failures section { margin-bottom: 1rem; overflow-wrap: anywhere; }
.failures svg, .failures img { width: 49%; height: 180px; object-fit: contain; vertical-align: top; }
.matrix { overflow-x: auto; } table { border-collapse: collapse; font-size: 13px; }
th { font-weight: 500; padding: .2rem .3rem; text-align: right; white-space: nowrap; }
thead th { writing-mode: vertical-rl; rotate: 180deg; text-align: left; }
td { min-width: 1.5rem; height: 1.5rem; text-align: center;
  border: 1px solid #e3e7ee; }
figure { margin: 0; } figure img { width: 49%; border-radius: 4px; }
figcaption { font-size: 13px; overflow-wrap: anywhere; }
)";

std::string FigureCards(const std::vector<Figure>& figures) {
  std::string cards;
  for (const auto& [name, value, detail] : figures) {
    cards += fmt::format("<div>{}<b>{}</b><small>{}</small></div>\n", name, value, detail);
  }
  return R"(<div class="figures">)" + cards + "</div>";
}

std::string ConfusionRow(const Summary& summary, const std::string& truth,
                         std::span<const std::string> answers) {
  int frames = 0;
  for (const auto& [answer, count] : summary.confusion.at(truth)) {
    frames += count;
  }
  std::string row = fmt::format("<tr><th>{}", EscapeHtml(truth));
  for (const std::string& answer : answers) {
    const int count = summary.Confused(truth, answer);
    row += count == 0 ? "<td>"
                      : fmt::format(R"html(<td style="background:rgb({} / {:.2f})">{})html",
                                    answer == truth ? "31 111 208" : "217 72 15",
                                    0.12 + (0.45 * count / frames), count);
  }
  return row + '\n';
}

std::string ConfusionMatrix(const Summary& summary) {
  std::vector<std::string> answers = summary.places;
  answers.emplace_back();
  std::string table = "<table><thead><tr><th>";
  for (const std::string& answer : answers) {
    table += "<th>" + (answer.empty() ? "<i>none</i>" : EscapeHtml(answer));
  }
  table += "<tbody>";
  for (const std::string& truth : summary.places) {
    if (summary.confusion.contains(truth)) {
      table += ConfusionRow(summary, truth, answers);
    }
  }
  return table + "</table>";
}

std::string Picture(const std::string& jpeg, std::string_view name) {
  if (jpeg.empty()) return "";
  return fmt::format(R"(<img alt="{}" src="data:image/jpeg;base64,{}">)", EscapeHtml(name),
                     absl::Base64Escape(jpeg));
}

std::string TruePlace(const Trial& trial) {
  if (trial.truth == Truth::kMapped) return EscapeHtml(trial.true_place);
  return trial.truth == Truth::kUnmapped ? "off the map" : "near the map";
}

std::string Gallery(std::span<const Mistake> mistakes) {
  std::string gallery;
  for (const auto& [trial, frame_jpeg, view_jpeg] : mistakes) {
    gallery += fmt::format(
        "<figure>{} {}<figcaption>{} (<b>{}</b>) taken for {} (<b>{}</b>): {}, "
        "probability {:.2f}; {}</figcaption></figure>\n",
        Picture(frame_jpeg, trial.source), Picture(view_jpeg, trial.best_view),
        EscapeHtml(trial.source), TruePlace(trial),
        trial.best_view.empty() ? "another place" : EscapeHtml(trial.best_view),
        EscapeHtml(trial.best_place), EscapeHtml(trial.status), trial.probability,
        EscapeHtml(trial.mistake));
  }
  if (mistakes.empty()) return "";
  return fmt::format(R"(<h2>Worst mistakes</h2>
<p>The frame is on the left, and what it was taken for on the right. Wrong fixes come first. The rest
are wrong best guesses, which were not reported as fixes.</p>
<div class="halves">{}</div>)",
                     gallery);
}

std::string Key() {
  std::string key = R"(<p class="key">)";
  for (const auto& [outcome, name] : {std::pair(Outcome::kRightFix, "right fix"),
                                      {Outcome::kWrongFix, "wrong fix"},
                                      {Outcome::kMiss, "miss"},
                                      {Outcome::kNotScored, "off the map, or not scored"}}) {
    key += fmt::format(
        R"(<svg width="10" height="10"><circle class="{}" cx="5" cy="5" r="5"/></svg>{})",
        OutcomeStyle(outcome), name);
  }
  return key + "</p>";
}

std::string PlanSection(const PlanChart& plan) {
  if (plan.empty()) return "";
  return R"(<h2>Floor plan</h2>
<p>Each frame is drawn where it was taken, over the pale trail of the map's views. A line leads from
a wrong fix to what it claimed, and a thin blue one is the tracked pose.</p>)" +
         Key() + plan.Overview();
}

std::string FailuresSection(std::span<const Trial> trials, const Summary& summary,
                            const PlanChart& plan, std::span<const std::string> jpegs) {
  std::string cards;
  std::size_t not_shown = 0;
  for (std::size_t i = 0; i < summary.failures.size(); ++i) {
    const auto& [wrong_fixes, reason, indices] = summary.failures[i];
    if (i >= kMostGroupsShown) {
      not_shown += indices.size();
      continue;
    }
    const std::string& first = trials[indices.front()].source;
    cards += fmt::format(
        "<section><b>{} {}{}</b><p>{}</p>{} {}<small>The first is {}.</small></section>\n",
        indices.size(), wrong_fixes ? "wrong fix" : "miss", indices.size() == 1 ? "" : "es",
        EscapeHtml(reason), plan.Excerpt(indices), i < jpegs.size() ? Picture(jpegs[i], first) : "",
        EscapeHtml(first));
  }
  if (not_shown > 0) cards += fmt::format("<p>Frames with other reasons: {}.</p>", not_shown);
  return fmt::format(
      R"(<h2>Wrong fixes and misses, by reason</h2><div class="halves failures">{}</div>)",
      cards.empty() ? "<p>None.</p>" : cards);
}

std::string TrackingSection(std::span<const Trial> trials, const Summary& summary) {
  if (summary.tracked.count == 0) return "";
  return R"(<h2>Tracked pose</h2>
<p>Its error at each frame should stay under the dashed line, which is three of the standard
deviations that it claimed.</p>)" +
         TrackingChart(trials);
}

// The charts that need the true places.
std::string PlacesSection(std::span<const Trial> trials, const Summary& summary) {
  if (summary.places.empty()) return "";
  return fmt::format(
      R"(<h2>Timeline</h2>
<p>The pale band is the true place, and the marks are the answers.</p>{key}{timeline}
<div class="halves">
<section><h2>Precision against recall</h2>
<p>As the probability that a robot demands falls.</p>{curve}</section>
<section><h2>Calibration</h2>
<p>Honest probabilities lie on the dashed line.</p>{calibration}</section></div>
<h2>Confusion</h2>
<p>Rows are true places, and columns the best candidate's.</p>
<div class="matrix">{confusion}</div>)",
      fmt::arg("key", Key()), fmt::arg("timeline", TimelineChart(trials, summary)),
      fmt::arg("curve", PrecisionRecallChart(summary)),
      fmt::arg("calibration", CalibrationChart(summary)),
      fmt::arg("confusion", ConfusionMatrix(summary)));
}

std::string CsvError(const std::optional<PoseError>& error) {
  return error ? fmt::format("{:.4f},{:.2f}", error->distance_m, error->angle_deg) : ",";
}

std::string CsvText(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  return '"' + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + '"';
}

std::string_view TruthName(Truth truth) {
  if (truth == Truth::kUnlabelled) return "unlabelled";
  return truth == Truth::kMapped ? "mapped" : "unmapped";
}

}  // namespace

std::vector<std::size_t> FindWorstMistakes(std::span<const Trial> trials, std::size_t limit) {
  std::vector<std::size_t> wrong;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Trial& trial = trials[i];
    // Off the map, declining to answer is right.
    const bool judged = trial.truth == Truth::kMapped || trial.outcome() == Outcome::kWrongFix;
    if (judged && !trial.right && !trial.best_place.empty()) wrong.push_back(i);
  }
  std::ranges::sort(wrong, std::greater(), [&](std::size_t i) {
    return std::tuple(trials[i].localized, trials[i].probability, i);
  });
  wrong.resize(std::min(wrong.size(), limit));
  return wrong;
}

std::string RenderReport(std::string_view title, std::span<const Trial> trials,
                         const Summary& summary, const PlanChart& plan,
                         const ReportPictures& pictures) {
  return fmt::format(
      R"(<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title><style>{style}</style>
<h1>{title}</h1>
<p>Wayfix evaluation. Frames: {frames}, of which {unlabelled} have no true place.</p>
{headlines}{plan}{failures}{tracking}{gallery}
<h2>Recognition in detail</h2>{details}{places}</html>
)",
      fmt::arg("title", EscapeHtml(title)), fmt::arg("style", kStyle),
      fmt::arg("frames", summary.frames), fmt::arg("unlabelled", summary.unlabelled),
      fmt::arg("headlines", FigureCards(DescribeHeadlines(summary))),
      fmt::arg("plan", PlanSection(plan)),
      fmt::arg("failures", FailuresSection(trials, summary, plan, pictures.failure_jpegs)),
      fmt::arg("tracking", TrackingSection(trials, summary)),
      fmt::arg("gallery", Gallery(pictures.mistakes)),
      fmt::arg("details", FigureCards(DescribeDetails(summary))),
      fmt::arg("places", PlacesSection(trials, summary)));
}

std::string RenderCsv(std::span<const Trial> trials) {
  std::string csv =
      "source,truth,true_place,status,place,view,probability,right,"
      "vote_leader,position_error_m,angle_error_deg,latency_ms,"
      "tracked_error_m,tracked_angle_error_deg,tracked_sigma_m,reason\n";
  for (const Trial& trial : trials) {
    csv += fmt::format("{},{},{},{},{},{},{:.4f},{:d},{},{},{:.2f},{},{},{}\n",
                       CsvText(trial.source), TruthName(trial.truth), CsvText(trial.true_place),
                       trial.status, CsvText(trial.best_place), CsvText(trial.best_view),
                       trial.probability, trial.right, CsvText(trial.vote_leader),
                       CsvError(trial.pose_error), trial.latency_ms, CsvError(trial.tracked_error),
                       trial.tracked_error ? fmt::format("{:.4f}", trial.tracked_sigma_m) : "",
                       CsvText(trial.localized ? trial.mistake : trial.reason));
  }
  return csv;
}

}  // namespace wayfix::client
