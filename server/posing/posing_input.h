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

// All that posing knows of the world outside it. Every function is thread-safe.
struct PosingInput {
  // Its views are all calibrated. Those with a pose stay where they are, and are called anchors.
  MappingInput mapping;
  std::function<absl::StatusOr<ViewSimilarity>(std::span<const View* const>)> compare;
  // False if the map has a frame even though no view may have a pose in it.
  bool may_make_frame = true;
  PosingOptions options;
};

// The pose that a view's own recording claims, in a frame that is not the map's.
inline const std::optional<Rigid3>& OdometryOf(const View& view) {
  return view.odom_from_camera ? view.odom_from_camera : view.given_from_camera;
}

}  // namespace wayfix
