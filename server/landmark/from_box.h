// A landmark that a user points out.
#pragma once

#include <optional>
#include <vector>

#include <absl/status/statusor.h>

#include "server/map/point_match.h"
#include "server/map/shard.h"

namespace wayfix {

struct BoxedView {
  cv::Rect box;  // As the user gave it.
  Frame frame;
  std::optional<Rigid3> map_from_camera;
  std::vector<PointMatch> points;  // Those of the map that the view sees. They stand in for range.
};

// The box is its one mask. Leaves its id, name, place, view and times to the caller.
// InvalidArgument if the box is not within the picture, or holds too little detail to be
// recognised.
absl::StatusOr<LandmarkChanges::Addition> LandmarkFromBox(const BoxedView& view);

}  // namespace wayfix
