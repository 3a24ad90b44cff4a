#include "server/engine/jobs/model_building.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "server/engine/edits/edit_commit.h"
#include "server/engine/jobs/view_posing.h"
#include "server/training/find_places.h"
#include "server/training/visits.h"

namespace wayfix {
namespace {

absl::StatusOr<LayoutEdit> ReadLayoutNow(const OpenMap& map) {
  return LayoutEdit::Read(*map.store().records().Snapshot(), map.id());
}

// The layout may have changed while the places were being found.
void Assign(const FoundPlaces& found, LayoutEdit& edit) {
  const auto has_no_place = [&](ViewId id) {
    return edit.views.contains(id) && !edit.views.at(id).view.place;
  };
  const auto crossed_before = FindCrossings(ViewsOf(edit));
  for (const FoundPlace& each : found.places) {
    PlaceId place = edit.topology.Find(each.existing) ? each.existing : PlaceId{};
    for (const ViewId id : each.views) {
      if (!has_no_place(id)) continue;
      if (!place) place = edit.AddUnnamedPlace();
      edit.views.at(id).view.place = place;
    }
  }
  for (const ViewId id : found.redundant) {
    if (!has_no_place(id)) continue;
    const View& view = edit.views.at(id).view;
    edit.passes.at(view.pass).dropped.insert(view.content);
    edit.views.erase(id);
  }
  for (const auto& crossing : FindCrossings(ViewsOf(edit))) {
    if (!crossed_before.contains(crossing)) edit.Link(crossing.first, crossing.second);
  }
}

// The current model's, unless it must not be reused.
absl::StatusOr<std::optional<Manifest>> ReadReusable(const OpenMap& map, const Models& models,
                                                     bool from_scratch) {
  if (from_scratch || !models.current || !map.state()->model_damage.ok()) return std::nullopt;
  return ReadManifest(map.store().records(), map.id(), *models.current);
}

// Gives every view a pose where it can, and then a place. Finding places drops the views that
// repeat the one before, so it must wait until tracking has used them.
absl::StatusOr<LayoutEdit> PrepareViews(const BuildContext& context, const Models& models,
                                        bool from_scratch, std::map<ViewId, PartId>& features) {
  ASSIGN_OR_RETURN(const auto previous, ReadReusable(context.map, models, from_scratch));
  ASSIGN_OR_RETURN(LayoutEdit layout, ReadLayoutNow(context.map));
  // Views that could not be solved for the current model would fail again.
  ViewId tried_up_to;
  if (previous && models.current->revision == layout.revision()) tried_up_to = layout.last_view();
  while (true) {
    if (layout.last_view() > tried_up_to) {
      ASSIGN_OR_RETURN(PosingOutcome posed,
                       PoseViews(context, layout, previous ? &*previous : nullptr));
      features.merge(posed.features);
      if (posed.stored) tried_up_to = layout.last_view();
    } else {
      const std::vector<View> views = ViewsOf(layout);
      if (std::ranges::count(views, PlaceId{}, &View::place) == 0) return layout;
      ASSIGN_OR_RETURN(const FoundPlaces found, FindPlaces(InputFor(context, layout, views)));
      RETURN_IF_ERROR(
          CommitLayoutEdit(context.map, context.limits, [&](LayoutEdit& edit, ChangeSet&) {
            edit.by_server = true;
            Assign(found, edit);
            return absl::OkStatus();
          }));
    }
    ASSIGN_OR_RETURN(layout, ReadLayoutNow(context.map));
  }
}

absl::Status CheckLoads(const OpenMap& map, const ModelEntry& entry) {
  ASSIGN_OR_RETURN(const Manifest manifest, ReadManifest(map.store().records(), map.id(), entry));
  return Model::Load(manifest, map.parts()).status();
}

}  // namespace

std::vector<View> ViewsOf(const LayoutEdit& layout) {
  std::vector<View> views;
  views.reserve(layout.views.size());
  for (const auto& [id, stored] : layout.views) views.push_back(stored.view);
  return views;
}

TrainingInput InputFor(const BuildContext& context, const LayoutEdit& layout,
                       std::span<const View> views) {
  return {.topology = layout.topology,
          .views = views,
          .read_pixels =
              [&map = context.map, &layout](ViewId id) {
                return ReadPixels(map.store().records(), map.id(), layout.views.at(id));
              },
          .parts = context.blobs,
          .threads = context.threads,
          .progress = context.control.progress,
          .stop = context.control.stop};
}

absl::StatusOr<BuiltModel> BuildModel(const BuildContext& context, const LayoutEdit& layout,
                                      const Models& models, const TrainingSettings& settings,
                                      bool from_scratch, std::map<ViewId, PartId> features) {
  const OpenMap& map = context.map;
  std::vector<View> views = ViewsOf(layout);
  std::erase_if(views, [](const View& view) { return !view.place; });
  TrainingInput input = InputFor(context, layout, views);
  input.features = std::move(features);
  for (const auto& [id, pass] : layout.passes) {
    if (pass.refreshed_by) input.refreshed.insert(id);
  }
  ASSIGN_OR_RETURN(const auto previous, ReadReusable(map, models, from_scratch));
  if (previous) input.previous = &*previous;
  absl::StatusOr<TrainedModel> trained = Train(input, settings);
  if (previous && absl::IsDataLoss(trained.status())) {
    input.previous = nullptr;
    trained = Train(input, settings);
  }
  RETURN_IF_ERROR(trained.status());

  context.control.progress("loading", 0, 1);
  trained->manifest.version = models.last_model_version + 1;
  std::set<PlaceId> places;
  for (const View& view : views) places.insert(view.place);
  BuiltModel built{.outcome = {.report = std::move(trained->report),
                               .model_version = trained->manifest.version,
                               .places = places.size(),
                               .views = views.size()}};
  ASSIGN_OR_RETURN(built.entry, WriteManifest(trained->manifest, layout.revision(), context.blobs));
  RETURN_IF_ERROR(CheckLoads(map, built.entry));
  if (context.control.stop.stop_requested()) return Cancelled("the training was cancelled");
  return built;
}

absl::StatusOr<TrainingOutcome> TrainMap(const BuildContext& context,
                                         const TrainingSettings& settings, bool from_scratch,
                                         bool automatic) {
  OpenMap& map = context.map;
  ASSIGN_OR_RETURN(Models models, ReadModelsOrNone(map.store().records(), map.id()));
  std::map<ViewId, PartId> features;
  ASSIGN_OR_RETURN(const LayoutEdit layout, PrepareViews(context, models, from_scratch, features));
  ASSIGN_OR_RETURN(BuiltModel built, BuildModel(context, layout, models, settings, from_scratch,
                                                std::move(features)));

  if (map.state()->model_damage.ok() && !(models.current && models.current->automatic)) {
    models.previous = models.current;
  }
  built.entry.automatic = automatic;
  models.current = built.entry;
  models.last_model_version = built.entry.version;
  ChangeSet change(map.id());
  PutModels(models, change);
  context.blobs.Protect(change);
  RETURN_IF_ERROR(map.store().log.CommitAndWait(std::move(change)));
  map.Refresh();
  return std::move(built.outcome);
}

absl::Status SwapWithPreviousModel(OpenMap& map) {
  return CommitEdit(map, [&](const RecordReader& records, ChangeSet& change) -> absl::Status {
    ASSIGN_OR_RETURN(Models models, ReadModels(records, map.id()));
    if (!models.previous) return FailedPrecondition("map '{}' has no earlier model", map.name());
    RETURN_IF_ERROR(
        WithContext(CheckLoads(map, *models.previous), "the earlier model cannot be used"));
    std::swap(models.current, models.previous);
    if (models.previous && models.previous->automatic) models.previous.reset();
    PutModels(models, change);
    // Otherwise the server would soon train the same views in again.
    ASSIGN_OR_RETURN(Layout layout, ReadLayout(records, map.id()));
    if (std::exchange(layout.refresh_mode, RefreshMode::kPaused) == RefreshMode::kOn) {
      PutLayout(layout, change);
    }
    return absl::OkStatus();
  });
}

}  // namespace wayfix
