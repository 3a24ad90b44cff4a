#include "server/mapping/build_structure.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "server/mapping/adjustment.h"
#include "server/mapping/bundle_solver.h"
#include "server/mapping/keyframes.h"
#include "server/mapping/steps.h"

namespace wayfix {
namespace {

// The step's views at their first estimates: as they were solved before, or else as given.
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
    // A view that shared no points was never better known than its given pose.
    if (!before.covisible.empty()) start.prior = {CorrectionOf(start), options.solved_noise};
  }
  return bundle;
}

// Its views are numbered as in the bundle.
absl::StatusOr<std::vector<MatchedPair>> MatchPairs(const MappingInput& input, const Step& step,
                                                    const Bundle& bundle) {
  std::map<int, int> numbers;
  for (const auto& [index, role] : step.roles) numbers.emplace(index, numbers.size());
  std::vector<MatchedPair> pairs;
  pairs.reserve(step.pairs.size());
  // Matching view by view finds most features in the reader's cache.
  std::vector<std::vector<std::size_t>> pairs_of_view(numbers.size());
  for (const auto& [first, second] : step.pairs) {
    pairs_of_view[numbers.at(first)].push_back(pairs.size());
    pairs.push_back({numbers.at(first), numbers.at(second)});
  }
  const MatchOptions& options = input.options.matches;
  RETURN_IF_ERROR(input.for_each("matching views", numbers.size(), [&](int i) -> absl::Status {
    const View& first = *bundle.views[i].view;
    ASSIGN_OR_RETURN(const auto ours, input.features(first.id));
    for (const std::size_t index : pairs_of_view[i]) {
      MatchedPair& pair = pairs[index];
      const View& second = *bundle.views[pair.second].view;
      ASSIGN_OR_RETURN(const auto theirs, input.features(second.id));
      pair.matches = MatchViews(*ours, *theirs, first.pinhole->size, options);
      KeepPlausible(first, *ours, second, *theirs, options, pair.matches);
    }
    return absl::OkStatus();
  }));
  return pairs;
}

absl::Status FindTracks(const MappingInput& input, const Step& step, Bundle& bundle) {
  ASSIGN_OR_RETURN(const std::vector<MatchedPair> pairs, MatchPairs(input, step, bundle));
  bundle.tracks = JoinTracks(static_cast<int>(bundle.views.size()), pairs);
  std::vector<std::vector<Observation*>> by_view(bundle.views.size());
  for (PointTrack& track : bundle.tracks) {
    for (Observation& observation : track) by_view[observation.view].push_back(&observation);
  }
  return input.for_each("joining tracks", by_view.size(), [&](int i) -> absl::Status {
    ASSIGN_OR_RETURN(const auto features, input.features(bundle.views[i].view->id));
    for (Observation* observation : by_view[i]) {
      const Keypoint& keypoint = features->keypoints[observation->keypoint];
      observation->pixel = keypoint.position;
      observation->sigma_px = static_cast<float>(bundle.noise.KeypointSigmaPx(keypoint.scale));
      observation->depth_m = features->depths_m[observation->keypoint];
    }
    return absl::OkStatus();
  });
}

absl::Status SolveStep(const MappingInput& input, const Step& step, SolvedViews& solved) {
  Bundle bundle = StartBundle(input, step, solved);
  RETURN_IF_ERROR(FindTracks(input, step, bundle));
  RETURN_IF_ERROR(AdjustBundle(bundle, input.options.adjustment, [&](int done, int total) {
    return input.proceed("adjusting poses", done, total);
  }));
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

absl::StatusOr<SolvedViews> BuildStructure(const MappingInput& input, SolvedViews kept) {
  SolvedViews solved;
  std::vector<bool> is_solved;
  std::vector<int> pending;
  for (int i = 0; i < std::ssize(input.views); ++i) {
    is_solved.push_back(solved.insert(kept.extract(input.views[i]->id)).inserted);
    if (!is_solved.back()) pending.push_back(i);
  }
  const PairFinder finder(input.views, input.options.pairs);
  const int max_views = input.options.max_step_views;
  for (const std::vector<int>& fresh : SplitByArea(input.views, std::move(pending), max_views)) {
    RETURN_IF_ERROR(SolveStep(input, PlanStep(finder, fresh, is_solved, max_views), solved));
    for (const int view : fresh) is_solved[view] = true;
  }
  ForgetLostKeyframes(solved);
  return solved;
}

}  // namespace wayfix
