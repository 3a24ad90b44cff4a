#include "server/training/structure_training.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "server/mapping/build_structure.h"
#include "server/model/structure_parts.h"

namespace wayfix {
namespace {

// The features of some 1,500 views. Most pairs lie close together in a pass, so more gains little.
constexpr std::size_t kFeatureCacheBytes = std::size_t{128} << 20;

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
absl::StatusOr<FeatureReader> FindFeatures(TrainingRun& run, const Passes& passes) {
  std::map<ViewId, PartId> parts;
  std::vector<const View*> pending;
  for (const auto& [id, pass] : passes) {
    for (const View* view : pass) {
      const std::optional<PartId> reused = run.Reuse(FeaturesPartName(view->id));
      parts[view->id] = reused.value_or(PartId{});
      if (!reused) pending.push_back(view);
    }
  }
  RETURN_IF_ERROR(run.ForEach("finding features", pending.size(), [&](int i) -> absl::Status {
    const View& view = *pending[i];
    ASSIGN_OR_RETURN(const Frame frame, run.Decode(view, {.color = false}));
    const std::string bytes = SerializeViewFeatures(ExtractViewFeatures(frame));
    ASSIGN_OR_RETURN(parts.at(view.id), run.Write(FeaturesPartName(view.id), bytes));
    return absl::OkStatus();
  }));

  const auto cache = std::make_shared<LruCache<ViewId, ViewFeatures>>(kFeatureCacheBytes);
  return [&store = run.input().parts, parts = std::move(parts),
          cache](ViewId view) -> absl::StatusOr<std::shared_ptr<const ViewFeatures>> {
    if (auto cached = cache->Find(view)) return cached;
    ASSIGN_OR_RETURN(const std::string bytes, store.Read(parts.at(view)));
    ASSIGN_OR_RETURN(ViewFeatures parsed, ParseViewFeatures(bytes));
    auto features = std::make_shared<const ViewFeatures>(std::move(parsed));
    cache->Put(view, features, bytes.size());
    return features;
  };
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
    ASSIGN_OR_RETURN(verdicts.at(pending[i]), CheckPass(passes.at(pending[i]), features));
    return absl::OkStatus();
  }));
  return pending;
}

MappingInput InputFor(const TrainingRun& run, std::span<const View* const> views,
                      FeatureReader features, const MappingOptions& options) {
  PartStore& store = run.input().parts;
  return {
      .views = views,
      .features = std::move(features),
      .decode = [&run](const View& view) { return run.Decode(view, {.color = false}); },
      .read_points = [&store](PartId id) -> absl::StatusOr<ViewPoints> {
        ASSIGN_OR_RETURN(const std::string bytes, store.Read(id));
        return ParseViewPoints(bytes);
      },
      .write_points =
          [&store](const ViewPoints& points) { return store.Write(SerializeViewPoints(points)); },
      .for_each = std::bind_front(&TrainingRun::ForEach, &run),
      .proceed =
          [&run](std::string_view stage, int done, int total) {
            if (run.input().progress) run.input().progress(stage, done, total);
            return run.CheckNotCancelled();
          },
      .options = options};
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
  ASSIGN_OR_RETURN(FeatureReader features, FindFeatures(run, passes));
  ASSIGN_OR_RETURN(const std::vector<PassId> checked,
                   CheckPasses(run, passes, features, solved.verdicts));

  std::vector<const View*> usable;
  for (const auto& [id, pass] : passes) {
    if (solved.verdicts.at(id).fit == PassVerdict::Fit::kContradicted) continue;
    usable.insert(usable.end(), pass.begin(), pass.end());
  }
  ASSIGN_OR_RETURN(solved.views, BuildStructure(InputFor(run, usable, std::move(features), options),
                                                std::move(solved.views)));
  RETURN_IF_ERROR(WriteSolvedMap(solved, input.views, input.parts, run.manifest()));

  std::vector<PassSummary> summaries = solved.Summarize(input.views);
  for (PassSummary& summary : summaries) {
    summary.checked_now = std::ranges::binary_search(checked, summary.pass);
  }
  return summaries;
}

}  // namespace wayfix
