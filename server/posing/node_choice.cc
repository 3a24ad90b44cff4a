#include "server/posing/node_choice.h"

#include <algorithm>
#include <cmath>

#include "server/posing/view_links.h"

namespace wayfix {
namespace {

// Runs of this many views are tracked in parallel, and each starts with a node.
constexpr int kRunViews = 64;
// A follower has only one link, so that must be a good one.
constexpr int kMinInliers = 40;

// The motion from `node` to `view`, by odometry or else by a link. Empty if there is neither
// odometry nor depth, or if the pictures hardly match.
absl::StatusOr<std::optional<Rigid3>> Track(const PosingInput& input, const View& node,
                                            const View& view) {
  if (OdometryOf(node) && OdometryOf(view)) return OdometryOf(node)->Inverse() * *OdometryOf(view);
  if (!node.has_depth) return std::nullopt;
  ASSIGN_OR_RETURN(const auto of_node, input.mapping.features(node.id));
  ASSIGN_OR_RETURN(const auto of_view, input.mapping.features(view.id));
  const std::optional<ViewLink> link =
      LinkViews({0, *node.pinhole, *of_node}, {1, *view.pinhole, *of_view},
                input.mapping.options.noise, input.options.links);
  if (!link || link->inliers < kMinInliers) return std::nullopt;
  return link->motion.first_from_second.pose;
}

bool IsNear(const Rigid3& motion, const PosingInput& input) {
  return std::hypot(cv::norm(motion.translation) / input.mapping.options.pairs.scene_depth_m,
                    AngleBetween(motion.rotation, cv::Matx33d::eye())) <
         input.options.node_separation_rad;
}

}  // namespace

absl::StatusOr<std::vector<std::optional<NodeFollower>>> ChooseFollowers(const PosingInput& input) {
  const std::span<const View* const> views = input.mapping.views;
  const int count = static_cast<int>(views.size());
  std::vector<std::optional<NodeFollower>> followers(count);
  const auto track_run = [&](int run) -> absl::Status {
    int node = run * kRunViews;
    for (int i = node + 1; i < std::min(count, (run + 1) * kRunViews); ++i) {
      if (views[i]->map_from_camera || views[node]->map_from_camera ||
          views[i]->pass != views[node]->pass) {
        node = i;
        continue;
      }
      ASSIGN_OR_RETURN(const std::optional<Rigid3> motion, Track(input, *views[node], *views[i]));
      if (motion && IsNear(*motion, input)) {
        followers[i] = {node, *motion};
        continue;
      }
      // If tracking failed, the previous view becomes a node too, since it is the likeliest to link
      // with this one.
      if (!motion) followers[i - 1].reset();
      node = i;
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(
      input.mapping.for_each("tracking", (count + kRunViews - 1) / kRunViews, track_run));
  return followers;
}

}  // namespace wayfix
