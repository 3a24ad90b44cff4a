#include "server/engine/jobs/view_posing.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "common/pose_alignment.h"
#include "server/mapping/solved_view.h"
#include "server/store/landmark_records.h"
#include "server/training/find_view_poses.h"

namespace wayfix {
namespace {

bool NeedsPose(const View& view, const LayoutEdit& layout) {
  if (!view.map_from_camera) return IsCalibrated(view);
  return view.pose_origin != PoseOrigin::kGiven && layout.passes.at(view.pass).solution.outdated;
}

// Whether anything in the map lies at coordinates, which a new frame would give another meaning.
absl::StatusOr<bool> HasFrame(const OpenMap& map, const LayoutEdit& layout) {
  const auto is_posed = [](const auto& entry) {
    return entry.second.view.map_from_camera.has_value();
  };
  const auto has_outline = [](const auto& entry) { return !entry.second.outline.empty(); };
  bool has_frame = layout.topology.grid || std::ranges::any_of(layout.views, is_posed) ||
                   std::ranges::any_of(layout.topology.places, has_outline);
  if (has_frame) return true;
  const absl::Status scanned =
      ScanLandmarks(map.store().records(), map.id(), std::nullopt, [&](const Landmark& landmark) {
        has_frame = landmark.position.has_value();
        return !has_frame;
      });
  // A damaged landmark does not stand in the way of a training.
  if (!absl::IsDataLoss(scanned)) RETURN_IF_ERROR(scanned);
  return has_frame;
}

// Poses that are solved again with nothing else to hold them must land where they were. Returns
// false if none of them has been solved.
bool KeepFrame(const LayoutEdit& layout, SolvedPoses& solved) {
  std::vector<PoseInTwoFrames> both;
  for (const auto& [id, pose] : solved.map_from_camera) {
    if (const auto& old = layout.views.at(id).view.map_from_camera) both.push_back({*old, pose});
  }
  if (both.empty()) return false;
  const Rigid3 map_from_solved = AlignFrames(both);
  for (auto& [id, pose] : solved.map_from_camera) pose = map_from_solved * pose;
  return true;
}

void KeepPoses(const SolvedPoses& solved, const LayoutEdit& before, LayoutEdit& edit) {
  const PoseOrigin origin =
      solved.made_frame || edit.solved_frame() ? PoseOrigin::kSolvedFrame : PoseOrigin::kSolved;
  const PlaceFinder areas(std::make_shared<const Topology>(edit.topology), {});
  std::set<PassId> grown;  // They had solved poses already, and keep what was found of those.
  for (auto& [id, stored] : edit.views) {
    View& view = stored.view;
    if (!NeedsPose(view, edit)) {
      if (view.pose_origin != PoseOrigin::kGiven) grown.insert(view.pass);
      continue;
    }
    if (!before.views.contains(id)) continue;
    const auto found = solved.map_from_camera.find(id);
    const bool is_solved = found != solved.map_from_camera.end();
    view.map_from_camera = is_solved ? std::optional(found->second) : std::nullopt;
    view.pose_origin = is_solved ? origin : PoseOrigin::kGiven;
    if (is_solved && !view.place) view.place = areas.PlaceAt(found->second.translation);
  }
  for (auto [id, solution] : solved.passes) {
    if (!edit.passes.contains(id)) continue;
    PassSolution& kept = edit.passes.at(id).solution;
    if (grown.contains(id)) {
      solution.loops_closed = std::max(solution.loops_closed, kept.loops_closed);
      solution.drift_m = std::max(solution.drift_m, kept.drift_m);
    }
    kept = std::move(solution);
  }
}

// Whether what was solved from `before` still holds. New views without poses change nothing.
bool StillHolds(const LayoutEdit& before, const LayoutEdit& now) {
  return std::ranges::all_of(now.views, [&](const auto& entry) {
    const View& view = entry.second.view;
    const auto old = before.views.find(view.id);
    if (old == before.views.end()) return !view.map_from_camera;
    return old->second.view.map_from_camera == view.map_from_camera &&
           old->second.view.odom_from_camera == view.odom_from_camera;
  });
}

}  // namespace

absl::StatusOr<PosingOutcome> PoseViews(const BuildContext& context, const LayoutEdit& layout,
                                        const Manifest* previous) {
  std::vector<View> views = ViewsOf(layout);
  bool any_needs_pose = false;
  bool any_is_outdated = false;
  for (View& view : views) {
    if (!NeedsPose(view, layout)) continue;
    any_needs_pose = true;
    any_is_outdated |= std::exchange(view.map_from_camera, std::nullopt).has_value();
  }
  if (!any_needs_pose) return PosingOutcome{};
  ASSIGN_OR_RETURN(const bool has_frame, HasFrame(context.map, layout));
  TrainingInput input = InputFor(context, layout, views);
  input.previous = previous;
  absl::StatusOr<FoundViewPoses> found = FindViewPoses(input, !has_frame || any_is_outdated);
  if (previous != nullptr && absl::IsDataLoss(found.status())) {
    input.previous = nullptr;
    found = FindViewPoses(input, !has_frame || any_is_outdated);
  }
  RETURN_IF_ERROR(found.status());
  SolvedPoses& solved = found->solved;
  if (solved.made_frame && has_frame) {
    if (!KeepFrame(layout, solved)) solved.map_from_camera.clear();
    solved.made_frame = false;
  }

  PosingOutcome outcome{.features = std::move(found->features)};
  RETURN_IF_ERROR(CommitLayoutEdit(context.map, context.limits, [&](LayoutEdit& edit, ChangeSet&) {
    edit.by_server = true;
    outcome.stored = StillHolds(layout, edit);
    if (outcome.stored) KeepPoses(solved, layout, edit);
    return absl::OkStatus();
  }));
  return outcome;
}

}  // namespace wayfix
