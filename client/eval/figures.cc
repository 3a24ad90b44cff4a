#include "client/eval/figures.h"

#include <optional>
#include <string_view>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace wayfix::client {

// Found by nlohmann::json through the types' namespace.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Share, count, total)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OperatingPoint, threshold, precision, recall)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CalibrationBin, mean_probability, right)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recovery, recovered, mean_frames, most_frames)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Percentiles, p50, p90, p99, max)

namespace {

std::string Percent(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

void AddShare(std::string name, const Share& share, std::string_view of,
              std::vector<Figure>& figures) {
  if (const std::optional<double> fraction = share.fraction()) {
    figures.push_back({std::move(name), Percent(*fraction),
                       fmt::format("{} of {} {}", share.count, share.total, of)});
  }
}

void AddProbabilities(const Summary& summary, std::vector<Figure>& figures) {
  if (summary.curve.empty()) return;
  figures.push_back({"Average precision", Percent(summary.average_precision),
                     "area under precision against recall"});
  figures.push_back({"Recall at 100% precision", Percent(summary.recall_at_full_precision),
                     "right answers surer than every wrong one"});
  figures.push_back({"Calibration error", Percent(summary.calibration_error),
                     "mean gap between probability and share right"});
}

void AddRecovery(const Recovery& recovery, std::vector<Figure>& figures) {
  const auto [count, total] = recovery.recovered;
  if (total == 0) return;
  figures.push_back({"Frames to recover",
                     count > 0 ? fmt::format("{:.1f}", recovery.mean_frames) : "-",
                     fmt::format("at most {}; found after {} of {} fresh starts",
                                 recovery.most_frames, count, total)});
}

}  // namespace

std::vector<Figure> DescribeFigures(const Summary& summary) {
  std::vector<Figure> figures;
  AddShare("Place accuracy", summary.place_accuracy, "mapped frames", figures);
  AddShare("Localized", summary.localized, "mapped frames", figures);
  AddShare("Wrong fixes", summary.wrong_fixes, "localized frames", figures);
  AddShare("False fixes", summary.false_fixes, "unmapped frames", figures);
  for (const auto& [rank, recall] : summary.recall_at) {
    AddShare(fmt::format("Recall at {}", rank), recall, "mapped frames", figures);
  }
  AddProbabilities(summary, figures);
  AddRecovery(summary.recovery, figures);
  AddShare("Vote accuracy", summary.vote_accuracy, "mapped frames", figures);
  AddShare("Wrong with every vote", summary.wrong_when_unanimous, "such frames", figures);
  AddShare("Wrong with fewer votes", summary.wrong_when_split, "such frames", figures);
  if (summary.posed.count > 0) {
    AddShare("Pose within 25 cm, 10°", summary.pose_within_25cm_10deg,
             "frames with a recorded pose", figures);
    const Percentiles& error = summary.position_error_m;
    figures.push_back({"Position error (m)", fmt::format("{:.3f}", error.p50),
                       fmt::format("median of {}; p90 {:.3f}, max {:.3f}", summary.posed.count,
                                   error.p90, error.max)});
  }
  const Percentiles& latency = summary.latency_ms;
  figures.push_back({"Latency (ms)", fmt::format("{:.1f}", latency.p50),
                     fmt::format("median; p90 {:.1f}, p99 {:.1f}, max {:.1f}", latency.p90,
                                 latency.p99, latency.max)});
  return figures;
}

std::string SummaryToJson(const Summary& summary) {
  nlohmann::json json;
  json["frames"] = summary.frames;
  json["unlabelled"] = summary.unlabelled;
  json["frames_by_status"] = summary.frames_by_status;
  json["place_accuracy"] = summary.place_accuracy;
  json["localized"] = summary.localized;
  json["wrong_fixes"] = summary.wrong_fixes;
  json["false_fixes"] = summary.false_fixes;
  for (const auto& [rank, recall] : summary.recall_at) {
    json["recall_at"][std::to_string(rank)] = recall;
  }
  json["vote_accuracy"] = summary.vote_accuracy;
  json["wrong_when_unanimous"] = summary.wrong_when_unanimous;
  json["wrong_when_split"] = summary.wrong_when_split;
  json["curve"] = summary.curve;
  json["average_precision"] = summary.average_precision;
  json["recall_at_full_precision"] = summary.recall_at_full_precision;
  json["calibration"] = summary.calibration;
  json["calibration_error"] = summary.calibration_error;
  json["recovery"] = summary.recovery;
  json["posed"] = summary.posed;
  json["pose_within_25cm_10deg"] = summary.pose_within_25cm_10deg;
  json["position_error_m"] = summary.position_error_m;
  json["latency_ms"] = summary.latency_ms;
  json["confusion"] = summary.confusion;
  return json.dump();
}

}  // namespace wayfix::client
