#include "client/eval/summary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <set>
#include <utility>

namespace wayfix::client {
namespace {

void CountMapped(const Trial& trial, Summary& summary) {
  summary.place_accuracy.Add(trial.best_place == trial.true_place);
  summary.localized.Add(trial.localized);
  summary.right_fixes.Add(trial.outcome() == Outcome::kRightFix);
  if (trial.localized) summary.wrong_fixes.Add(!trial.right);
  for (auto& [rank, recall] : summary.recall_at) {
    recall.Add(trial.right_view_rank && *trial.right_view_rank <= rank);
  }
  ++summary.confusion[trial.true_place][trial.best_place];

  const bool vote_right = trial.vote_leader == trial.true_place;
  summary.vote_accuracy.Add(vote_right);
  if (trial.vote_leader.empty()) return;
  (trial.unanimous ? summary.wrong_when_unanimous : summary.wrong_when_split).Add(!vote_right);
}

// The scored frames that had a candidate, surest first.
std::vector<const Trial*> RankAnswers(std::span<const Trial> trials) {
  std::vector<const Trial*> answers;
  for (const Trial& trial : trials) {
    // Recall is over mapped frames, so a right pose from beyond them has no place on the curve.
    const bool scored =
        trial.truth == Truth::kMapped || (trial.truth == Truth::kUnmapped && !trial.right);
    if (scored && !trial.best_place.empty()) {
      answers.push_back(&trial);
    }
  }
  std::ranges::sort(answers, std::greater(), &Trial::probability);
  return answers;
}

void TraceCurve(std::span<const Trial* const> answers, Summary& summary) {
  const double mapped = summary.place_accuracy.total;
  if (mapped == 0) return;
  int right = 0;
  double last_recall = 0;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    right += answers[i]->right ? 1 : 0;
    const double threshold = answers[i]->probability;
    // No threshold separates equal probabilities.
    if (i + 1 < answers.size() && answers[i + 1]->probability == threshold) {
      continue;
    }
    const OperatingPoint point{.threshold = threshold,
                               .precision = right / static_cast<double>(i + 1),
                               .recall = right / mapped};
    summary.average_precision += point.precision * (point.recall - last_recall);
    if (point.precision == 1) summary.recall_at_full_precision = point.recall;
    last_recall = point.recall;
    summary.curve.push_back(point);
  }
}

void MeasureCalibration(std::span<const Trial* const> answers, Summary& summary) {
  constexpr int kBins = 10;
  std::array<double, kBins> sums{};
  std::array<Share, kBins> right{};
  for (const Trial* answer : answers) {
    const int bin = std::clamp(static_cast<int>(answer->probability * kBins), 0, kBins - 1);
    sums[bin] += answer->probability;
    right[bin].Add(answer->right);
  }
  for (int bin = 0; bin < kBins; ++bin) {
    if (right[bin].total == 0) continue;
    summary.calibration.push_back(
        {.mean_probability = sums[bin] / right[bin].total, .right = right[bin]});
    summary.calibration_error +=
        std::abs(sums[bin] - right[bin].count) / static_cast<double>(answers.size());
  }
}

Recovery MeasureRecovery(std::span<const Trial> trials) {
  Recovery recovery;
  bool lost = false;
  int waited = 0;
  int total_waited = 0;
  for (const Trial& trial : trials) {
    if (trial.starts_afresh) {
      ++recovery.recovered.total;
      lost = true;
      waited = 0;
    }
    if (!lost) continue;
    if (trial.localized && trial.right) {
      ++recovery.recovered.count;
      total_waited += waited;
      recovery.most_frames = std::max(recovery.most_frames, waited);
      lost = false;
    } else {
      ++waited;
    }
  }
  recovery.mean_frames = static_cast<double>(total_waited) / std::max(recovery.recovered.count, 1);
  return recovery;
}

void MeasurePoses(std::span<const Trial> trials, Summary& summary) {
  std::vector<double> distances;
  std::vector<double> angles;
  for (const Trial& trial : trials) {
    if (!trial.has_true_pose) continue;
    const std::optional<PoseError>& error = trial.pose_error;
    summary.posed.Add(error.has_value());
    summary.pose_within_25cm_10deg.Add(error && error->distance_m <= 0.25 &&
                                       error->angle_deg <= 10);
    if (!error) continue;
    distances.push_back(error->distance_m);
    angles.push_back(error->angle_deg);
  }
  summary.position_error_m = Percentiles::Of(std::move(distances));
  summary.angle_error_deg = Percentiles::Of(std::move(angles));
}

void MeasureTracking(std::span<const Trial> trials, Summary& summary) {
  std::vector<double> distances;
  std::vector<double> angles;
  for (const Trial& trial : trials) {
    if (!trial.has_true_pose) continue;
    const std::optional<PoseError>& error = trial.tracked_error;
    summary.tracked.Add(error.has_value());
    summary.tracked_within_1m_5deg.Add(error && error->distance_m <= 1 && error->angle_deg <= 5);
    if (!error) continue;
    summary.tracked_beyond_3_sigma.Add(error->distance_m > 3 * trial.tracked_sigma_m);
    distances.push_back(error->distance_m);
    angles.push_back(error->angle_deg);
  }
  summary.tracked_error_m = Percentiles::Of(std::move(distances));
  summary.tracked_angle_error_deg = Percentiles::Of(std::move(angles));
}

std::vector<std::string> ListPlaces(std::span<const Trial> trials) {
  std::vector<std::string> places;
  std::set<std::string> seen{""};
  for (const auto name : {&Trial::true_place, &Trial::best_place}) {
    for (const Trial& trial : trials) {
      if (trial.truth == Truth::kMapped && seen.insert(trial.*name).second) {
        places.push_back(trial.*name);
      }
    }
  }
  return places;
}

}  // namespace

void Share::Add(bool counts) {
  count += counts ? 1 : 0;
  ++total;
}

std::optional<double> Share::fraction() const {
  if (total == 0) return std::nullopt;
  return static_cast<double>(count) / total;
}

int Summary::Confused(const std::string& truth, const std::string& answer) const {
  const auto row = confusion.find(truth);
  if (row == confusion.end()) return 0;
  const auto cell = row->second.find(answer);
  return cell == row->second.end() ? 0 : cell->second;
}

Summary Summarize(std::span<const Trial> trials) {
  Summary summary;
  if (!std::ranges::all_of(trials, &std::string::empty, &Trial::best_view)) {
    summary.recall_at = {{1, {}}, {5, {}}, {10, {}}};
  }
  std::vector<double> latencies;
  for (const Trial& trial : trials) {
    ++summary.frames;
    ++summary.frames_by_status[trial.status];
    summary.fixes.Add(trial.localized);
    latencies.push_back(trial.latency_ms);
    switch (trial.truth) {
      case Truth::kUnlabelled:
        ++summary.unlabelled;
        // A refusal would have been fair here, but a wrong pose never is.
        if (trial.outcome() != Outcome::kNotScored && trial.localized) {
          summary.wrong_fixes.Add(!trial.right);
        }
        break;
      case Truth::kMapped:
        CountMapped(trial, summary);
        break;
      case Truth::kUnmapped:
        summary.false_fixes.Add(trial.outcome() == Outcome::kWrongFix);
        break;
    }
  }
  const std::vector<const Trial*> answers = RankAnswers(trials);
  TraceCurve(answers, summary);
  MeasureCalibration(answers, summary);
  MeasurePoses(trials, summary);
  MeasureTracking(trials, summary);
  summary.failures = GroupFailures(trials);
  summary.recovery = MeasureRecovery(trials);
  summary.latency_ms = Percentiles::Of(std::move(latencies));
  summary.places = ListPlaces(trials);
  return summary;
}

}  // namespace wayfix::client
