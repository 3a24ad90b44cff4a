#include "server/mapping/build_structure.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "server/mapping/adjustment.h"
#include "server/mapping/bundle_solver.h"
#include "server/mapping/find_tracks.h"
#include "server/mapping/keyframes.h"
#include "server/mapping/steps.h"

namespace wayfix {
namespace {

// The step's views at their initial poses: the earlier solution if there is one, or else as given.
Bundle StartBundle(const MappingInput& input, const Step& step, const SolvedViews& solved) {
  const AdjustmentOptions& options = input.options.adjustment;
  Bundle bundle{.noise = input.options.noise};
  for (const auto& [index, role] : step.roles) {
    const View* view = input.views[index];
    BundleView& start = bundle.views.emplace_back(
        BundleView{view, role, *view->map_from_camera, {.noise = options.given_noise}});
    if (role == ViewRole::kNew) continue;
    const SolvedView& before = solved.at(view->id);
    start.map_from_camera = start.map_from_camera * before.given_from_adjusted;
    // A view that shared no points was not adjusted, and so keeps the prior of its given pose.
    if (!before.covisible.empty()) start.prior = {CorrectionOf(start), options.solved_noise};
  }
  return bundle;
}

absl::Status SolveStep(const MappingInput& input, const Step& step, double first_loss_sigmas,
                       SolvedViews& solved) {
  Bundle bundle = StartBundle(input, step, solved);
  RETURN_IF_ERROR(FindTracks(input, step, bundle));
  RETURN_IF_ERROR(AdjustBundle(
      bundle, input.options.adjustment, first_loss_sigmas,
      [&](int done, int total) { return input.proceed("adjusting poses", done, total); }));
  return MakeKeyframes(input, std::move(bundle), solved);
}

void ForgetLostKeyframes(SolvedViews& solved) {
  for (auto& [id, view] : solved) {
    std::erase_if(view.covisible, [&solved](ViewId other) {
      const auto found = solved.find(other);
      return found == solved.end() || !found->second.points;
    });
  }
}

}  // namespace

absl::StatusOr<SolvedViews> BuildStructure(const MappingInput& input, SolvedViews kept,
                                           const std::set<PassId>& refreshed) {
  SolvedViews solved;
  std::vector<bool> is_solved;
  std::vector<int> surveyed;
  std::vector<int> streamed;
  for (int i = 0; i < std::ssize(input.views); ++i) {
    is_solved.push_back(solved.insert(kept.extract(input.views[i]->id)).inserted);
    if (is_solved.back()) continue;
    (refreshed.contains(input.views[i]->pass) ? streamed : surveyed).push_back(i);
  }
  const PairFinder finder(input.views, input.options.pairs);
  const int max_views = input.options.max_step_views;
  for (const std::vector<int>& fresh : SplitByArea(input.views, std::move(surveyed), max_views)) {
    const bool is_rough = std::ranges::any_of(
        fresh, [&](int view) { return input.views[view]->pose_origin == PoseOrigin::kGiven; });
    RETURN_IF_ERROR(SolveStep(input, PlanStep(finder, fresh, is_solved, max_views),
                              is_rough ? kRoughPoseSigmas : kAdjustedPoseSigmas, solved));
    for (const int view : fresh) is_solved[view] = true;
  }
  for (const std::vector<int>& fresh : SplitByArea(input.views, std::move(streamed), max_views)) {
    // Neighbours that moved by millimetres at each of a thousand trainings would shift the map.
    const Step step = PlanStepAmongFixed(finder, fresh, is_solved, max_views);
    RETURN_IF_ERROR(SolveStep(input, step, kRoughPoseSigmas, solved));
    for (const int view : fresh) is_solved[view] = true;
  }
  ForgetLostKeyframes(solved);
  return solved;
}

}  // namespace wayfix
