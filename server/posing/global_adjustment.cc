#include "server/posing/global_adjustment.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "server/mapping/adjustment.h"
#include "server/mapping/find_tracks.h"

namespace wayfix {
namespace {

// A weak prior that only fixes the gauge: the piece's position and orientation as a whole.
constexpr PoseNoise kLoose = {10, 10};
// Tracks and links come from the same matches. So that these do not count twice, a link's variance
// is multiplied by this, and it then matters only where tracks are few.
constexpr double kLinkDiscount = 16;

// A step in which `group` moves. The views that it pairs with, or has a motion to, are fixed.
Step PlanGroup(const PairFinder& finder, std::span<const int> group, int views, int max_views,
               std::span<const ViewMotion> motions) {
  std::vector<bool> is_outside(views, true);
  for (const int view : group) is_outside[view] = false;
  Step step = PlanStepAmongFixed(finder, group, is_outside, max_views);
  for (const ViewMotion& motion : motions) {
    if (is_outside[motion.first] == is_outside[motion.second]) continue;
    for (const int view : {motion.first, motion.second}) step.roles.emplace(view, ViewRole::kFixed);
  }
  return step;
}

// The motions whose two views are both in `numbers`, with the indices that it gives them.
std::vector<ViewMotion> Renumbered(std::span<const ViewMotion> motions,
                                   const std::map<int, int>& numbers) {
  std::vector<ViewMotion> kept;
  for (ViewMotion motion : motions) {
    if (!numbers.contains(motion.first) || !numbers.contains(motion.second)) continue;
    motion.first = numbers.at(motion.first);
    motion.second = numbers.at(motion.second);
    kept.push_back(motion);
  }
  return kept;
}

}  // namespace

absl::StatusOr<std::map<int, Rigid3>> AdjustPiece(const PoseGraph& graph, int piece,
                                                  MappingInput input) {
  std::map<int, int> view_of_node;
  std::vector<View> views;
  std::vector<int> free;
  for (int node = 0; node < graph.size(); ++node) {
    if (graph.PieceOf(node) != piece) continue;
    if (!graph.IsAnchor(node)) free.push_back(static_cast<int>(views.size()));
    view_of_node.emplace(node, views.size());
    views.push_back(graph.view(node));
  }
  std::vector<const View*> pointers;
  pointers.reserve(views.size());
  for (const View& view : views) pointers.push_back(&view);
  input.views = pointers;
  input.options.adjustment.smoothing_views = 0;
  std::vector<ViewMotion> motions = Renumbered(graph.motions(), view_of_node);
  for (ViewMotion& motion : motions) {
    if (!motion.odometry) motion.first_from_second.covariance *= kLinkDiscount;
  }

  const PairFinder finder(pointers, input.options.pairs);
  const int max_views = input.options.max_step_views;
  for (const std::vector<int>& group : SplitByArea(pointers, std::move(free), max_views)) {
    const Step step = PlanGroup(finder, group, static_cast<int>(views.size()), max_views, motions);
    Bundle bundle{.noise = input.options.noise, .odometry_biases = graph.odometry_biases()};
    std::map<int, int> numbers;
    for (const auto& [view, role] : step.roles) {
      numbers.emplace(view, numbers.size());
      bundle.views.push_back({&views[view], role, *views[view].map_from_camera, {.noise = kLoose}});
    }
    bundle.motions = Renumbered(motions, numbers);
    RETURN_IF_ERROR(FindTracks(input, step, bundle));
    RETURN_IF_ERROR(AdjustBundle(
        bundle, input.options.adjustment, kRoughPoseSigmas,
        [&](int done, int total) { return input.proceed("adjusting loops", done, total); }));
    for (const int view : group) {
      views[view].map_from_camera = bundle.views[numbers.at(view)].map_from_camera;
    }
  }

  std::map<int, Rigid3> poses;
  for (const auto& [node, view] : view_of_node) {
    if (!graph.IsAnchor(node)) poses.emplace(node, *views[view].map_from_camera);
  }
  return poses;
}

}  // namespace wayfix
