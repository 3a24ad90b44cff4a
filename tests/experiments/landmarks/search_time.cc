#include <list>
#include <string>

#include <fmt/core.h>

#include "tests/experiments/landmarks/experiments.h"

namespace wayfix::testing {
namespace {

struct SearchTrial {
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

  std::list<SearchTrial> trials;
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
    for (SearchTrial& trial : trials) {
      const Step step = trial.stream.See(shot.frame, shot.features, situation);
      trial.search_ms += step.match_cpu_ms - attention_ms;
      trial.landmarks_searched += step.matches.landmarks_searched;
      trial.recognised += step.outcome.reports.size();
    }
  });
  for (const SearchTrial& trial : trials) {
    fmt::print("| {}, {} | {:.0f} | {:.2f} | {:.2f} | {:.1f} |\n", recipe, trial.name,
               trial.landmarks_searched / frames, trial.recognised / frames,
               trial.search_ms / frames, trial.search_ms / trials.front().search_ms);
  }
}

std::vector<Landmark> LandmarksOfAnotherBuilding() {
  LandmarkMap map;
  LandmarkStream stream(map);
  RenderedSite(20, /*seed=*/2)->Drive(1, [&](const Shot& shot) {
    stream.See(shot.frame, shot.features);
  });
  std::vector<Landmark> landmarks = map.shards.All();
  for (Landmark& landmark : landmarks) landmark.neighbours.clear();
  return landmarks;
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

void MeasureFilling(const Parameters& given) {
  const std::unique_ptr<Site> site = RenderedSite(4);
  std::vector<Shot> shots;
  site->Drive(2, [&](const Shot& shot) { shots.push_back(shot); });
  LandmarkMap map;
  const LandmarkOptions options = OptionsFor({}, given);
  LandmarkStream learner(map, options);
  site->Drive(1, [&](const Shot& shot) { learner.See(shot.frame, shot.features); });

  fmt::print(
      "\n### Matching as one shard fills\n\n"
      "| Landmarks | Recognised | CPU ms | First frame, ms |\n|---|---|---|---|\n");
  const std::vector<Landmark> strangers = LandmarksOfAnotherBuilding();
  for (std::size_t next = 0; const std::size_t size : {125, 250, 500, 1000, 2000}) {
    LandmarkChanges changes;
    for (std::size_t held = map.shards.All().size(); held < size; ++held) {
      changes.additions.push_back({strangers[next++ % strangers.size()]});
      changes.additions.back().landmark.id = map.shards.NewId();
    }
    map.shards.Commit(changes);

    LandmarkStream stream(map, options, /*learning=*/false);
    const double first_ms = stream.See(shots[0].frame, shots[0].features).match_cpu_ms;
    double later_ms = 0;
    double recognised = 0;
    for (const Shot& shot : std::span(shots).subspan(1)) {
      const Step step = stream.See(shot.frame, shot.features);
      later_ms += step.match_cpu_ms;
      recognised += step.outcome.reports.size();
    }
    fmt::print("| {} | {:.1f} | {:.1f} | {:.1f} |\n", size, recognised / (shots.size() - 1),
               later_ms / (shots.size() - 1), first_ms);
  }
}

}  // namespace wayfix::testing
