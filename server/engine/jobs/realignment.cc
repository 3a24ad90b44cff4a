#include "server/engine/jobs/realignment.h"

#include <algorithm>
#include <utility>

#include "common/bounds.h"
#include "server/engine/edits/edit_commit.h"

namespace wayfix {
namespace {

std::shared_ptr<const Grid> RealignedGrid(const Grid* old, const Realignment& realignment) {
  if (old == nullptr) {
    return realignment.grid ? std::make_shared<const Grid>(*realignment.grid) : nullptr;
  }
  Grid moved = *old;
  moved.map_from_grid = realignment.new_from_old * old->map_from_grid;
  if (!realignment.grid) return std::make_shared<const Grid>(std::move(moved));
  Grid grid = *realignment.grid;
  if (!moved.places.empty()) grid.places.resize(grid.occupancy.size());
  for (std::size_t cell = 0; cell < grid.places.size(); ++cell) {
    grid.places[cell] = moved.PlaceAt(grid.CenterOf(cell)).value;
  }
  return std::make_shared<const Grid>(std::move(grid));
}

void MoveLayout(const Realignment& realignment, LayoutEdit& edit) {
  const Rigid3& new_from_old = realignment.new_from_old;
  edit.new_from_old = new_from_old;
  for (auto& [id, stored] : edit.views) {
    View& view = stored.view;
    // The frame now counts as given, and so do the poses that were held back from it.
    const std::optional<Rigid3> given = std::exchange(view.given_from_camera, std::nullopt);
    if (given && !view.map_from_camera) edit.passes.at(view.pass).solution = {};
    view.map_from_camera = view.map_from_camera ? new_from_old * *view.map_from_camera : given;
    if (LiesInSolvedFrame(view)) view.pose_origin = PoseOrigin::kSolved;
  }
  for (auto& [id, place] : edit.topology.places) {
    for (cv::Point2d& corner : place.outline) {
      const cv::Vec3d moved = new_from_old * cv::Vec3d(corner.x, corner.y, 0);
      corner = {moved[0], moved[1]};
    }
  }
  edit.topology.grid = RealignedGrid(edit.topology.grid.get(), realignment);
}

// How far the views, outlines and grid lie from the map's origin, at most.
double ReachM(const LayoutEdit& edit) {
  double reach_m = edit.topology.grid ? cv::norm(edit.topology.grid->map_from_grid.translation) : 0;
  for (const auto& [id, stored] : edit.views) {
    reach_m =
        std::max(reach_m, cv::norm(stored.view.map_from_camera.value_or(Rigid3{}).translation));
  }
  for (const auto& [id, place] : edit.topology.places) {
    for (const cv::Point2d& corner : place.outline) reach_m = std::max(reach_m, cv::norm(corner));
  }
  return reach_m;
}

}  // namespace

absl::StatusOr<TrainingOutcome> RealignMap(const BuildContext& context,
                                           const Realignment& realignment) {
  OpenMap& map = context.map;
  ASSIGN_OR_RETURN(LayoutEdit edit, LayoutEdit::Read(*map.store().records().Snapshot(), map.id()));
  ASSIGN_OR_RETURN(Models models, ReadModels(map.store().records(), map.id()));
  // A map that is out of bounds already may still be brought nearer.
  const double allowed_m = std::max(kFarthestPositionM, ReachM(edit));
  MoveLayout(realignment, edit);
  if (const double reach_m = ReachM(edit); reach_m > allowed_m) {
    return InvalidArgument(
        "new_from_old would move the map {:g} m from its origin; must stay within {:g} m", reach_m,
        kFarthestPositionM);
  }

  TrainingOutcome outcome;
  std::optional<ModelEntry> entry;
  if (models.current && !edit.views.empty()) {
    ASSIGN_OR_RETURN(BuiltModel built, BuildModel(context, edit, models, models.current->settings,
                                                  /*from_scratch=*/false));
    outcome = std::move(built.outcome);
    entry = std::move(built.entry);
    models.last_model_version = entry->version;
  }
  models.current = std::move(entry);
  models.previous.reset();

  RETURN_IF_ERROR(CommitEdit(map, [&](const RecordReader& records, ChangeSet& change) {
    ASSIGN_OR_RETURN(const Layout layout, ReadLayout(records, map.id()));
    if (layout.version != edit.version()) {
      return Aborted("the map's views or places changed meanwhile; nothing was moved");
    }
    PutModels(models, change);
    context.blobs.Protect(change);
    return edit.Write(records, context.limits, change);
  }));
  return outcome;
}

}  // namespace wayfix
