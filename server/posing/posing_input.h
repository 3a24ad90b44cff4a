#pragma once

#include <functional>
#include <optional>
#include <span>

#include "server/mapping/mapping_input.h"
#include "server/posing/posing_options.h"

namespace wayfix {

// How alike two views look, by their index in some list: 1 for the same picture, and near 0 for
// unrelated ones.
using ViewSimilarity = std::function<float(int, int)>;

// The views to solve, and the services that posing needs of its caller. Every function is
// thread-safe.
struct PosingInput {
  // Its views are all calibrated. Those with a pose stay where they are, and are called anchors.
  MappingInput mapping;
  std::function<absl::StatusOr<ViewSimilarity>(std::span<const View* const>)> compare;
  // False if the map already has a frame that no view is posed in, such as that of its outlines.
  bool may_make_frame = true;
  PosingOptions options;
};

// The view's odometry or, failing that, a pose that was given in another frame than the map's.
inline const std::optional<Rigid3>& OdometryOf(const View& view) {
  return view.odom_from_camera ? view.odom_from_camera : view.given_from_camera;
}

}  // namespace wayfix
