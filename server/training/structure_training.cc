#include "server/training/structure_training.h"

#include <algorithm>
#include <map>
#include <utility>

#include "server/mapping/build_structure.h"
#include "server/model/structure_parts.h"
#include "server/training/feature_parts.h"

namespace wayfix {
namespace {

// Each pass's views, in order.
using Passes = std::map<PassId, std::vector<const View*>>;

Passes MappablePasses(std::span<const View> views) {
  Passes passes;
  for (const View& view : views) {
    if (IsMappable(view)) passes[view.pass].push_back(&view);
  }
  for (auto& [id, pass] : passes) std::ranges::stable_sort(pass, {}, &View::index);
  return passes;
}

// A contradicted pass keeps its features, since its poses may yet be corrected.
absl::Status KeepFeatures(TrainingRun& run, std::span<const View> views, FeatureParts& features) {
  std::vector<std::pair<ViewId, PartId>> parts;
  for (const View& view : views) {
    if (IsMappable(view)) parts.emplace_back(view.id, PartId{});
  }
  RETURN_IF_ERROR(run.ForEach("finding features", parts.size(), [&](int i) -> absl::Status {
    ASSIGN_OR_RETURN(parts[i].second, features.PartOf(parts[i].first));
    return absl::OkStatus();
  }));
  for (const auto& [view, part] : parts) run.manifest().parts[FeaturesPartName(view)] = part;
  return absl::OkStatus();
}

// Gives a verdict to each pass that has none, and returns those passes.
absl::StatusOr<std::vector<PassId>> CheckPasses(const TrainingRun& run, const Passes& passes,
                                                const FeatureReader& features,
                                                std::map<PassId, PassVerdict>& verdicts) {
  std::vector<PassId> pending;
  for (const auto& [id, pass] : passes) {
    if (verdicts.try_emplace(id).second) pending.push_back(id);
  }
  RETURN_IF_ERROR(run.ForEach("checking the survey", pending.size(), [&](int i) -> absl::Status {
    // Solved poses were made to fit the pictures.
    std::vector<const View*> given = passes.at(pending[i]);
    std::erase_if(given, [](const View* view) { return view->pose_origin != PoseOrigin::kGiven; });
    PassVerdict& verdict = verdicts.at(pending[i]);
    verdict.fit = PassVerdict::Fit::kConsistent;
    if (given.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(verdict, CheckPass(given, features));
    return absl::OkStatus();
  }));
  return pending;
}

}  // namespace

absl::StatusOr<std::vector<PassSummary>> TrainStructure(TrainingRun& run,
                                                        std::span<const View> views_before,
                                                        const MappingOptions& options) {
  const TrainingInput& input = run.input();
  SolvedMap solved;
  if (run.previous() != nullptr) {
    ASSIGN_OR_RETURN(solved, ReadSolvedMap(*run.previous(), input.parts));
    solved.ForgetChanged(views_before, input.views);
  }
  const Passes passes = MappablePasses(input.views);
  FeatureParts features(run);
  RETURN_IF_ERROR(KeepFeatures(run, input.views, features));
  ASSIGN_OR_RETURN(
      const std::vector<PassId> checked,
      CheckPasses(run, passes, std::bind_front(&FeatureParts::Read, &features), solved.verdicts));

  std::vector<const View*> usable;
  for (const auto& [id, pass] : passes) {
    if (solved.verdicts.at(id).fit == PassVerdict::Fit::kContradicted) continue;
    usable.insert(usable.end(), pass.begin(), pass.end());
  }
  ASSIGN_OR_RETURN(solved.views, BuildStructure(features.InputFor(usable, options),
                                                std::move(solved.views), input.refreshed));
  RETURN_IF_ERROR(WriteSolvedMap(solved, input.views, input.parts, run.manifest()));

  std::vector<PassSummary> summaries = solved.Summarize(input.views);
  for (PassSummary& summary : summaries) {
    summary.checked_now = std::ranges::binary_search(checked, summary.pass);
  }
  return summaries;
}

}  // namespace wayfix
