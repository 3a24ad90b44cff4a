#include "server/engine/edits/pose_update.h"

#include <utility>

#include "server/map/posed_views.h"

namespace wayfix {

void PoseUpdate::Expect(const View& sent) {
  brings_poses_ |= sent.map_from_camera.has_value();
  brings_odometry_ |= sent.odom_from_camera.has_value();
}

void PoseUpdate::Admit(View& sent) const {
  if (solved_frame_) sent.given_from_camera = std::exchange(sent.map_from_camera, std::nullopt);
}

void PoseUpdate::Update(const View& sent, bool other_pixels, View& kept) {
  PassSolution& solution = edit_.passes.at(kept.pass).solution;
  const bool other_odometry = brings_odometry_ && sent.odom_from_camera != kept.odom_from_camera;
  if (other_odometry) kept.odom_from_camera = sent.odom_from_camera;
  if (brings_poses_ && solved_frame_) {
    kept.given_from_camera = sent.map_from_camera;
  } else if (brings_poses_ && sent.map_from_camera != kept.map_from_camera) {
    const bool was_given = kept.pose_origin == PoseOrigin::kGiven;
    if (kept.map_from_camera && (was_given || sent.map_from_camera)) moved_.push_back(kept);
    // A solved pose stays where none is given in its place.
    if (was_given || sent.map_from_camera) {
      kept.map_from_camera = sent.map_from_camera;
      kept.pose_origin = PoseOrigin::kGiven;
      solution = {.outdated = solution.outdated};
    }
  }
  if ((other_odometry || other_pixels) && kept.pose_origin != PoseOrigin::kGiven) {
    solution.outdated = true;
  }
}

void PoseUpdate::Finish() {
  if (moved_.empty()) return;
  const PosedViews moved(moved_);
  for (const auto& [id, stored] : edit_.views) {
    const View& view = stored.view;
    if (view.pose_origin != PoseOrigin::kGiven &&
        moved.Cheapest(view.map_from_camera->translation, [](const auto&) { return 0.0; })) {
      edit_.passes.at(view.pass).solution.outdated = true;
    }
  }
}

}  // namespace wayfix
