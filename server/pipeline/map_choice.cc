#include "server/pipeline/map_choice.h"

#include <algorithm>
#include <functional>

#include "server/features/dense/working_image.h"

namespace wayfix {
namespace {

constexpr int kViewsPerMap = 4;
// Scores up to this far above chance are no match, and so say nothing of which map is right.
constexpr float kLeastMargin = 0.8F;

// The alignment score that a unit of MatchPattern::likeness is worth.
constexpr float kLikenessWorth = 4;

// A frame's best view in one map.
struct MapFit {
  float fit = 0;
  bool matches = false;
  Candidate candidate;
};

// Floors that are built alike differ in their details, which coherence and likeness measure.
MapFit MapFitOf(const Comparison& best, const ViewIndex& index) {
  const Station& station = index.route()[best.hit.station];
  return {.fit = best.score() + best.pattern.coherence + kLikenessWorth * best.pattern.likeness,
          .matches = best.score() > kUsualChance + kLeastMargin,
          .candidate = {.place = station.place, .view = index.IdOf(best.hit.view)}};
}

MapFit MeasureMapFit(const Encoding& encoding, const ViewIndex& index) {
  const Probes probes(encoding.patches);
  Comparison best;
  for (const Hit& hit : index.Shortlist(encoding.code, kViewsPerMap)) {
    absl::StatusOr<Alignment> alignment = index.Align(probes, hit.view);
    if (alignment.ok() && alignment->score() > best.score()) best = {hit, *std::move(alignment)};
  }
  if (!best.alignment) return {};
  best.pattern = DescribeMatches(*best.alignment, probes);
  return MapFitOf(best, index);
}

}  // namespace

std::vector<CandidateInMap> CompareMaps(const Perception& seen,
                                        std::span<const MapSnapshot* const> maps,
                                        MapBelief& belief) {
  const auto* observation = std::get_if<PlaceObservation>(&seen.place);
  if (observation != nullptr && observation->featureless) return {};
  // A robot that is not where it was a moment ago may as well be in another map.
  const double continuity = observation != nullptr ? observation->continuity : 0;
  if (continuity < 0.5 && !seen.predicted) belief.Lost();

  std::map<int, MapFit> map_fits = {{belief.leader(), {}}};
  Warp warp;
  if (observation != nullptr && !observation->comparisons.empty()) {
    const Comparison& best =
        *std::ranges::max_element(observation->comparisons, {}, &Comparison::score);
    map_fits[belief.leader()] = MapFitOf(best, *maps[belief.leader()]->model->view_index());
    warp = observation->memory.cameras.at(seen.frame.camera).mount.warp;
  }
  if (const std::vector<int> rivals = belief.NextRivals(); !rivals.empty()) {
    const cv::Mat1b working = WorkingImage(seen.frame.grey);
    thread_local DenseSift sift;
    sift.SetImage(working);
    for (const int map : rivals) {
      const Model* model = maps[map]->model.get();
      const ViewIndex* index = model != nullptr ? model->view_index() : nullptr;
      map_fits[map] =
          index != nullptr
              ? MeasureMapFit(index->encoder().Encode(seen.frame, working, sift, warp), *index)
              : MapFit();
    }
  }

  const bool any_matches =
      std::ranges::any_of(map_fits, [](const auto& entry) { return entry.second.matches; });
  std::map<int, float> fits;
  for (const auto& [map, map_fit] : map_fits) fits[map] = any_matches ? map_fit.fit : 0;
  belief.Absorb(fits);

  std::vector<CandidateInMap> others;
  for (auto& [map, map_fit] : map_fits) {
    map_fit.candidate.probability = belief.probability(map);
    if (belief.Contends(map) && maps[map]->topology->Find(map_fit.candidate.place) != nullptr) {
      others.push_back({map, map_fit.candidate});
    }
  }
  std::ranges::stable_sort(others, std::greater(),
                           [](const CandidateInMap& each) { return each.candidate.probability; });
  return others;
}

StreamMemory InAnotherMap(const StreamMemory& memory) {
  StreamMemory kept{.tracker = memory.tracker};
  kept.tracker.Interrupt("the robot is now in another of the stream's maps");
  for (const auto& [id, camera] : memory.place.cameras) kept.place.cameras[id].mount = camera.mount;
  return kept;
}

}  // namespace wayfix
