#include "client/eval/report.h"

#include <csv.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <tuple>

#include <absl/strings/escaping.h>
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
  grid-template-columns: repeat(auto-fill, minmax(210px, 1fr)); }
.figures div { background: #f4f6f9; border-radius: 6px; padding: .6rem .8rem; }
.figures b { display: block; font-size: 1.5rem; }
.halves { display: grid; gap: 0 2rem;
  grid-template-columns: repeat(auto-fit, minmax(320px, 1fr)); }
svg text { font-size: 12px; fill: #566173; }
.grid { stroke: #e3e7ee; } .ideal { stroke: #8792a3; stroke-dasharray: 4; }
.curve { fill: none; stroke: #1f6fd0; stroke-width: 2.5; }
.truth { fill: #e3e9f2; } .right { fill: #1f6fd0; } .wrong { fill: #d9480f; }
.unsure { fill: #8792a3; }
.matrix { overflow-x: auto; } table { border-collapse: collapse; }
th { font-weight: 500; padding: .3rem .6rem; text-align: right; }
thead th { writing-mode: vertical-rl; rotate: 180deg; text-align: left; }
td { min-width: 2.4rem; height: 2rem; text-align: center;
  border: 1px solid #e3e7ee; }
figure { margin: 0; } figure img { width: 49%; border-radius: 4px; }
figcaption { font-size: 13px; overflow-wrap: anywhere; }
)";

std::string FigureCards(const Summary& summary) {
  std::string cards;
  for (const auto& [name, value, detail] : DescribeFigures(summary)) {
    cards += fmt::format("<div>{}<b>{}</b><small>{}</small></div>\n", name, value, detail);
  }
  return cards;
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

std::string Gallery(std::span<const Mistake> mistakes) {
  std::string gallery;
  for (const auto& [trial, frame_jpeg, view_jpeg] : mistakes) {
    gallery += fmt::format(
        "<figure>{} {}<figcaption>{} (<b>{}</b>) taken for {} (<b>{}</b>): {}, "
        "probability {:.2f}</figcaption></figure>\n",
        Picture(frame_jpeg, trial.source), Picture(view_jpeg, trial.best_view),
        EscapeHtml(trial.source),
        trial.truth == Truth::kMapped ? EscapeHtml(trial.true_place) : "off the map",
        trial.best_view.empty() ? "another place" : EscapeHtml(trial.best_view),
        EscapeHtml(trial.best_place), EscapeHtml(trial.status), trial.probability);
  }
  return mistakes.empty() ? "<p>None.</p>" : gallery;
}

std::string CsvText(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  std::string cell(csv_write(nullptr, 0, text.data(), text.size()), '\0');
  csv_write(cell.data(), cell.size(), text.data(), text.size());
  return cell;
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
    const bool judged =
        trial.truth == Truth::kMapped || (trial.truth == Truth::kUnmapped && trial.localized);
    if (judged && !trial.right && !trial.best_place.empty()) wrong.push_back(i);
  }
  std::ranges::sort(wrong, std::greater(), [&](std::size_t i) {
    return std::tuple(trials[i].localized, trials[i].probability, i);
  });
  wrong.resize(std::min(wrong.size(), limit));
  return wrong;
}

std::string RenderReport(std::string_view title, std::span<const Trial> trials,
                         const Summary& summary, std::span<const Mistake> mistakes) {
  return fmt::format(
      R"(<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title><style>{style}</style>
<h1>{title}</h1>
<p>Wayfix evaluation. Frames: {frames}, of which {unlabelled} unlabelled.</p>
<div class="figures">{cards}</div>
<h2>Timeline</h2>
<p>The pale band is the truth. Marks are answers: blue for a right fix, orange
for a wrong one, grey for no fix.</p>{timeline}
<div class="halves">
<section><h2>Precision against recall</h2>
<p>As the probability that a robot demands falls.</p>{curve}</section>
<section><h2>Calibration</h2>
<p>Honest probabilities lie on the dashed line.</p>{calibration}</section></div>
<h2>Confusion</h2>
<p>Rows are true places, and columns the best candidate's.</p>
<div class="matrix">{confusion}</div>
<h2>Worst mistakes</h2>
<p>The frame is on the left, and what it was taken for on the right.</p>
<div class="halves">{gallery}</div></html>
)",
      fmt::arg("title", EscapeHtml(title)), fmt::arg("style", kStyle),
      fmt::arg("frames", summary.frames), fmt::arg("unlabelled", summary.unlabelled),
      fmt::arg("cards", FigureCards(summary)), fmt::arg("timeline", TimelineChart(trials, summary)),
      fmt::arg("curve", PrecisionRecallChart(summary)),
      fmt::arg("calibration", CalibrationChart(summary)),
      fmt::arg("confusion", ConfusionMatrix(summary)), fmt::arg("gallery", Gallery(mistakes)));
}

std::string RenderCsv(std::span<const Trial> trials) {
  std::string csv =
      "source,truth,true_place,status,place,view,probability,right,"
      "vote_leader,position_error_m,angle_error_deg,latency_ms\n";
  for (const Trial& trial : trials) {
    const std::optional<PoseError>& error = trial.pose_error;
    csv += fmt::format(
        "{},{},{},{},{},{},{:.4f},{:d},{},{},{:.2f}\n", CsvText(trial.source),
        TruthName(trial.truth), CsvText(trial.true_place), trial.status, CsvText(trial.best_place),
        CsvText(trial.best_view), trial.probability, trial.right, CsvText(trial.vote_leader),
        error ? fmt::format("{:.4f},{:.2f}", error->distance_m, error->angle_deg) : ",",
        trial.latency_ms);
  }
  return csv;
}

}  // namespace wayfix::client
