#include <algorithm>
#include <list>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "tests/experiments/landmarks/experiments.h"
#include "tests/experiments/landmarks/referee.h"

namespace wayfix::testing {
namespace {

constexpr int kPasses = 10;

struct Trial {
  std::string name;
  LandmarkOptions options;
  LandmarkMap map;
  Referee referee;
};

std::list<Trial> MakeTrials(const Site& site, const Parameters& given, bool ablations) {
  const std::vector<std::pair<std::string, Parameters>> variants = {
      {"", {}},
      {", fixed box", {{"segment_fixed_box", "0.3"}}},
      {", colour alone", {{"segment_saliency", "off"}, {"segment_stereo", "off"}}},
      {", saliency alone", {{"segment_color", "off"}, {"segment_stereo", "off"}}},
      {", stereo alone", {{"segment_color", "off"}, {"segment_saliency", "off"}}},
      {", fixed weights", {{"weights_adaptive", "off"}}}};
  std::list<Trial> trials;
  for (const std::string recipe : {"paper", "default"}) {
    for (auto [name, parameters] : std::span(variants).first(ablations ? variants.size() : 1)) {
      parameters["landmark_recipe"] = recipe;
      trials.push_back(
          {recipe + name, OptionsFor(parameters, given), LandmarkMap(site.topology())});
    }
  }
  return trials;
}

// The mean number of passes that saw a landmark of the first pass, among those seen on at least
// `min_passes`. The paper counts with 2.
double MeanPasses(const Referee& referee, std::size_t min_passes) {
  double passes = 0;
  int landmarks = 0;
  for (const auto& [id, record] : referee.records()) {
    if (record.first_pass > 1 || record.passes.size() < min_passes) continue;
    passes += record.passes.size();
    ++landmarks;
  }
  return passes / std::max(landmarks, 1);
}

// Fig. 5: for how many landmarks each segmentation alone would have recognised the most.
void PrintBestSegmentations(const Trial& trial) {
  FeatureCounts wins{};
  int ties = 0;
  for (const auto& [id, record] : trial.referee.records()) {
    const auto* const best = std::ranges::max_element(record.recognitions);
    if (*best == 0) continue;
    const bool alone = std::ranges::count(record.recognitions, *best) == 1;
    ++(alone ? wins[best - record.recognitions.data()] : ties);
  }
  fmt::print("| {} | {} | {} | {} | {} |\n", trial.name, wins[0], wins[1], wins[2], ties);
}

}  // namespace

void MeasureRecall(Site& site, const Parameters& given, bool ablations) {
  std::list<Trial> trials = MakeTrials(site, given, ablations);
  for (int pass = 1; pass <= kPasses; ++pass) {
    std::vector<LandmarkStream> streams;
    for (Trial& trial : trials) streams.emplace_back(trial.map, trial.options);
    site.Drive(pass, [&](const Shot& shot) {
      const Situation situation = Situation::At(shot.map_from_camera, trials.front().map);
      for (auto stream = streams.begin(); Trial& trial : trials) {
        trial.referee.Judge(pass, shot, (stream++)->See(shot.frame, shot.features, situation));
      }
    });
  }

  fmt::print(
      "\n### Ten passes through {}\n\n"
      "| Variant | Added | Correct | Precision % | Passes, as the paper counts | Passes, all |\n"
      "|---|---|---|---|---|---|\n",
      site.name());
  for (const Trial& trial : trials) {
    const Referee& referee = trial.referee;
    fmt::print("| {} | {} | {} | {:.1f} | {:.1f} | {:.1f} |\n", trial.name,
               referee.records().size(), referee.correct(),
               Percent(referee.correct(), referee.correct() + referee.wrong()),
               MeanPasses(referee, 2), MeanPasses(referee, 1));
  }
  fmt::print("\n| Landmarks best served by | Colour | Saliency | Stereo | A tie |\n");
  fmt::print("|---|---|---|---|---|\n");
  for (const Trial& trial : trials) {
    if (trial.name == "paper" || trial.name == "default") PrintBestSegmentations(trial);
  }
}

}  // namespace wayfix::testing
