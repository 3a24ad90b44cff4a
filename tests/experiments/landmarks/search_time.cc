#include <list>
#include <string>

#include <fmt/core.h>

#include "tests/experiments/landmarks/experiments.h"

namespace wayfix::testing {
namespace {

struct Trial {
  std::string name;
  LandmarkStream stream;
  double search_ms = 0;
  double landmarks_searched = 0;
  double recognised = 0;
};

void MeasureRecipe(Site& site, const std::string& recipe, const Parameters& given) {
  const Parameters scoped = {{"landmark_recipe", recipe}};
  Parameters unscoped = scoped;
  unscoped["match_all_shards"] = "on";
  Parameters unbounded = unscoped;
  unbounded["match_screening_budget"] = "1000000";

  const LandmarkOptions options = OptionsFor(scoped, given);
  LandmarkMap map(site.topology());
  for (const int pass : {1, 2}) {
    LandmarkStream learner(map, options);
    site.Drive(pass, [&](const Shot& shot) {
      learner.See(shot.frame, shot.features, Situation::At(shot.map_from_camera, map));
    });
  }

  std::list<Trial> trials;
  const auto add = [&](const char* name, const Parameters& variant) {
    trials.push_back({name, LandmarkStream(map, OptionsFor(variant, given), /*learning=*/false)});
  };
  add("pose belief", scoped);
  add("every shard", unbounded);
  if (options.matching.top_down) add("every shard, a part in each frame", unscoped);

  int frames = 0;
  site.Drive(3, [&](const Shot& shot) {
    ++frames;
    // Attention is part of the paper's matching, but not of its search.
    const double start_ms = ThreadCpuMs();
    if (!options.matching.top_down) Attend(shot.frame, options.attention, options.segmentation);
    const double attention_ms = ThreadCpuMs() - start_ms;
    const Situation situation = Situation::At(shot.map_from_camera, map);
    for (Trial& trial : trials) {
      const Step step = trial.stream.See(shot.frame, shot.features, situation);
      trial.search_ms += step.match_cpu_ms - attention_ms;
      trial.landmarks_searched += step.matches.landmarks_searched;
      trial.recognised += step.outcome.reports.size();
    }
  });
  for (const Trial& trial : trials) {
    fmt::print("| {}, {} | {:.0f} | {:.2f} | {:.2f} | {:.1f} |\n", recipe, trial.name,
               trial.landmarks_searched / frames, trial.recognised / frames,
               trial.search_ms / frames, trial.search_ms / trials.front().search_ms);
  }
}

}  // namespace

void MeasureSearchTime(const Parameters& given) {
  const std::unique_ptr<Site> site = RenderedSite(50);
  fmt::print(
      "\n### Search time in {}\n\n"
      "| Scope | Landmarks in scope | Recognised | CPU ms | Ratio |\n|---|---|---|---|---|\n",
      site->name());
  for (const char* recipe : {"paper", "default"}) MeasureRecipe(*site, recipe, given);
}

}  // namespace wayfix::testing
