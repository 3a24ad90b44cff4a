#include "server/training/find_view_poses.h"

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "server/mapping/solved_view.h"
#include "server/model/view_parts.h"
#include "server/training/feature_parts.h"
#include "server/training/survey_encoder.h"

namespace wayfix {
namespace {

// Compares views by the codes that place recognition shortlists with. Those that the previous model
// stores are reused.
absl::StatusOr<ViewSimilarity> CompareViews(const TrainingRun& run,
                                            std::span<const View* const> views) {
  const PartStore& parts = run.input().parts;
  absl::StatusOr<ViewEncoder> encoder = NotFound("no model");
  std::vector<ViewRecord> records;
  if (run.previous() != nullptr) encoder = ReadViewEncoder(*run.previous(), parts);
  // An encoder that was trained on far fewer views than these is trained anew.
  if (encoder.ok() && std::ssize(views) <= std::ptrdiff_t{4} * encoder->trained_on_views()) {
    ASSIGN_OR_RETURN(records, ReadViewRecords(*run.previous(), parts));
  } else {
    ASSIGN_OR_RETURN(encoder, TrainSurveyEncoder(run, {views.begin(), views.end()}));
  }
  const auto codes = std::make_shared<std::vector<FrameCode>>(views.size());
  RETURN_IF_ERROR(run.ForEach("comparing views", views.size(), [&](int i) -> absl::Status {
    const auto record = std::ranges::lower_bound(records, views[i]->id, {}, &ViewRecord::id);
    if (record != records.end() && record->id == views[i]->id) {
      (*codes)[i] = FrameCode::OfView(record->code);
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const Encoding encoding, EncodeView(run, *encoder, *views[i]));
    (*codes)[i] = encoding.code;
    return absl::OkStatus();
  }));
  return [codes](int a, int b) { return (*codes)[a].Similarity((*codes)[b].signs); };
}

}  // namespace

absl::StatusOr<FoundViewPoses> FindViewPoses(const TrainingInput& input, bool may_make_frame) {
  std::vector<const View*> views;
  for (const View& view : input.views) {
    if (IsCalibrated(view)) views.push_back(&view);
  }
  std::ranges::stable_sort(views, {},
                           [](const View* view) { return std::tuple(view->pass, view->index); });
  const TrainingRun run(input);
  FeatureParts features(run);
  ASSIGN_OR_RETURN(SolvedPoses solved,
                   SolvePoses({.mapping = features.InputFor(views, {}),
                               .compare = std::bind_front(CompareViews, std::cref(run)),
                               .may_make_frame = may_make_frame}));
  return FoundViewPoses{std::move(solved), features.found()};
}

}  // namespace wayfix
