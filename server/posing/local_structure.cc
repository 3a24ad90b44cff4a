#include "server/posing/local_structure.h"

#include <numeric>
#include <utility>

#include "server/mapping/adjustment.h"
#include "server/mapping/find_tracks.h"
#include "server/mapping/track_points.h"

namespace wayfix {
namespace {

// `group` is in order.
absl::Status SolveGroup(const MappingInput& input, const PairFinder& finder,
                        std::span<const int> group, std::vector<LocalView>& solved) {
  const MappingOptions& options = input.options;
  Bundle bundle{.noise = options.noise};
  for (const int index : group) {
    const View* view = input.views[index];
    bundle.views.push_back(
        {view, ViewRole::kNew, *view->map_from_camera, {.noise = options.adjustment.given_noise}});
  }
  const Step step = PlanStep(finder, group, std::vector<bool>(input.views.size()), 0);
  RETURN_IF_ERROR(FindTracks(input, step, bundle));
  RETURN_IF_ERROR(AdjustBundle(
      bundle, options.adjustment, kRoughPoseSigmas,
      [&](int done, int total) { return input.proceed("adjusting odometry", done, total); }));
  for (std::size_t i = 0; i < group.size(); ++i) {
    ASSIGN_OR_RETURN(const auto features, input.features(bundle.views[i].view->id));
    solved[group[i]] = {bundle.views[i].map_from_camera,
                        std::vector<KeypointDepth>(features->keypoints.size())};
  }
  // No keypoint is in two tracks, so threads never write the same entry.
  constexpr std::size_t kBatch = 1024;
  const std::size_t count = bundle.tracks.size();
  return input.for_each("triangulating", (count + kBatch - 1) / kBatch, [&](int batch) {
    for (std::size_t i = batch * kBatch; i < std::min(count, (batch + 1) * kBatch); ++i) {
      const auto point = TriangulateTrack(bundle, options.points, bundle.tracks[i]);
      if (!point) continue;
      for (const Observation& observation : bundle.tracks[i]) {
        LocalView& view = solved[group[observation.view]];
        const TrackedPoint seen = SeenFrom(view.pose, *point);
        view.depths[observation.keypoint] = {static_cast<float>(seen.position[2]),
                                             static_cast<float>(seen.range_sigma_share)};
      }
    }
    return absl::OkStatus();
  });
}

}  // namespace

absl::StatusOr<std::vector<LocalView>> SolveLocally(const MappingInput& input) {
  std::vector<int> all(input.views.size());
  std::iota(all.begin(), all.end(), 0);
  const PairFinder finder(input.views, input.options.pairs);
  std::vector<LocalView> solved(all.size());
  for (const std::vector<int>& group :
       SplitByArea(input.views, std::move(all), input.options.max_step_views)) {
    RETURN_IF_ERROR(SolveGroup(input, finder, group, solved));
  }
  return solved;
}

}  // namespace wayfix
