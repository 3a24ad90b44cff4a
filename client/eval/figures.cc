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

void AddErrors(std::string name, int poses, const Percentiles& metres, const Percentiles& degrees,
               std::vector<Figure>& figures) {
  figures.push_back({std::move(name), fmt::format("{:.3f}", metres.p50),
                     fmt::format("median of {}; p90 {:.3f}, max {:.3f}; median angle {:.1f}°",
                                 poses, metres.p90, metres.max, degrees.p50)});
}

}  // namespace

std::vector<Figure> DescribeHeadlines(const Summary& summary) {
  std::vector<Figure> figures;
  if (summary.unlabelled == summary.frames) {
    AddShare("Fixes", summary.fixes, "frames", figures);
  }
  AddShare("Right fixes", summary.right_fixes, "mapped frames", figures);
  AddShare("Wrong fixes", summary.wrong_fixes, "localized frames", figures);
  AddShare("False fixes", summary.false_fixes, "unmapped frames", figures);
  if (summary.posed.count > 0) {
    AddErrors("Position error (m)", summary.posed.count, summary.position_error_m,
              summary.angle_error_deg, figures);
    AddShare("Pose within 25 cm, 10°", summary.pose_within_25cm_10deg,
             "frames with a recorded pose", figures);
  }
  if (summary.tracked.count > 0) {
    AddShare("Tracked", summary.tracked, "frames with a recorded pose", figures);
    AddErrors("Tracked error (m)", summary.tracked.count, summary.tracked_error_m,
              summary.tracked_angle_error_deg, figures);
    AddShare("Tracked within 1 m, 5°", summary.tracked_within_1m_5deg,
             "frames with a recorded pose", figures);
    AddShare("Tracked beyond 3 sigma", summary.tracked_beyond_3_sigma, "tracked poses", figures);
  }
  return figures;
}

std::vector<Figure> DescribeDetails(const Summary& summary) {
  std::vector<Figure> figures;
  AddShare("Place accuracy", summary.place_accuracy, "mapped frames", figures);
  AddShare("Localized", summary.localized, "mapped frames", figures);
  for (const auto& [rank, recall] : summary.recall_at) {
    AddShare(fmt::format("Recall at {}", rank), recall, "mapped frames", figures);
  }
  AddProbabilities(summary, figures);
  AddRecovery(summary.recovery, figures);
  AddShare("Vote accuracy", summary.vote_accuracy, "mapped frames", figures);
  AddShare("Wrong with every vote", summary.wrong_when_unanimous, "such frames", figures);
  AddShare("Wrong with fewer votes", summary.wrong_when_split, "such frames", figures);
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
  json["fixes"] = summary.fixes;
  json["right_fixes"] = summary.right_fixes;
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
  json["angle_error_deg"] = summary.angle_error_deg;
  json["tracked"] = summary.tracked;
  json["tracked_within_1m_5deg"] = summary.tracked_within_1m_5deg;
  json["tracked_beyond_3_sigma"] = summary.tracked_beyond_3_sigma;
  json["tracked_error_m"] = summary.tracked_error_m;
  json["tracked_angle_error_deg"] = summary.tracked_angle_error_deg;
  json["failures"] = nlohmann::json::array();
  for (const FailureGroup& group : summary.failures) {
    json["failures"].push_back({{"kind", group.wrong_fixes ? "wrong fix" : "miss"},
                                {"reason", group.reason},
                                {"frames", group.trials.size()}});
  }
  json["latency_ms"] = summary.latency_ms;
  json["confusion"] = summary.confusion;
  return json.dump();
}

}  // namespace wayfix::client
