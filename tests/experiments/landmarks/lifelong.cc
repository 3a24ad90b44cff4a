#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "tests/experiments/landmarks/experiments.h"
#include "tests/experiments/landmarks/referee.h"

namespace wayfix::testing {

void MeasureLaps(const Parameters& given) {
  constexpr int kLaps = 20;
  constexpr int kSettledLap = 5;
  const std::unique_ptr<Site> site = RenderedSite(10);
  fmt::print(
      "\n### Laps of {}\n\n"
      "| Lap | Landmarks | On movers | Added | Missed | Moved | Merged | Fixed things forgotten |\n"
      "|---|---|---|---|---|---|---|---|\n",
      site->name());
  LandmarkMap map(site->topology());
  // One stream drives every lap, as a robot that is never switched off would.
  LandmarkStream stream(map, OptionsFor({}, given));
  Referee referee;
  const auto on_mover = [&](LandmarkId id) { return referee.records().at(id).on_mover; };
  double settled = 0;
  for (int lap = 1; lap <= kLaps; ++lap) {
    std::size_t added = 0;
    std::map<ForgottenLandmark::Reason, int> gone;
    int fixed_things_gone = 0;
    site->Drive(lap, [&](const Shot& shot) {
      const Step step =
          stream.See(shot.frame, shot.features, Situation::At(shot.map_from_camera, map));
      referee.Judge(lap, shot, step);
      added += step.outcome.changes.additions.size();
      for (const ForgottenLandmark& each : step.outcome.forgotten) {
        ++gone[each.reason];
        if (!each.merged_into && !on_mover(each.id)) ++fixed_things_gone;
      }
    });
    const std::vector<Landmark> all = map.shards.All();
    const auto movers = std::ranges::count_if(all, on_mover, &Landmark::id);
    using enum ForgottenLandmark::Reason;
    fmt::print("| {} | {} | {} | {} | {} | {} | {} | {} |\n", lap, all.size(), movers, added,
               gone[kMissed], gone[kMoved], gone[kMerged], fixed_things_gone);
    if (lap == kSettledLap) settled = all.size();
    if (lap == kLaps) {
      fmt::print("\nGrowth after lap {}: {:.1f}%. Survivors on things that moved: {:.1f}%.\n",
                 kSettledLap, Percent(all.size() - settled, settled), Percent(movers, all.size()));
    }
  }
}

void MeasureParking(const Parameters& given) {
  constexpr int kFrames = 10'000;
  constexpr int kSettledFrame = 100;
  namespace sim = client::sim;
  const sim::Building building = sim::Building::Create({}).value();
  sim::Renderer renderer(building);
  sim::Waypoint robot = sim::PlanRoute(building, {}).value().at(6);
  LandmarkMap map;
  LandmarkStream stream(map, OptionsFor({}, given));

  struct Tally {
    std::size_t added = 0;
    std::size_t records = 0;
    std::size_t forgotten = 0;
    int recognising = 0;
  };
  std::array<Tally, 2> tallies;
  for (int frame = 0; frame < kFrames; ++frame, robot.time_s += 0.1) {
    const Shot shot = RenderShot(renderer, robot, {.people_per_place = 1, .noise = 4});
    const LandmarkOutcome outcome = stream.See(shot.frame, shot.features).outcome;
    Tally& tally = tallies[frame < kSettledFrame ? 0 : 1];
    tally.added += outcome.changes.additions.size();
    tally.records += outcome.changes.updates.size();
    tally.forgotten += outcome.forgotten.size();
    tally.recognising += outcome.reports.empty() ? 0 : 1;
  }
  fmt::print(
      "\n### A parked robot, with noise and people walking by\n\n"
      "| Frames | Added | Records rewritten | Forgotten | Frames with landmarks |\n"
      "|---|---|---|---|---|\n");
  for (int count = kSettledFrame; const Tally& tally : tallies) {
    fmt::print("| {} | {} | {} | {} | {} |\n", count, tally.added, tally.records, tally.forgotten,
               tally.recognising);
    count = kFrames - kSettledFrame;
  }
}

}  // namespace wayfix::testing
