// Doorways and turns, from poses and from the grid or the views' range.
#pragma once

#include <span>
#include <vector>

#include "server/map/topology.h"
#include "server/training/route_step.h"

namespace wayfix {

// The nearest obstacles in each direction from a view, as points of the map's floor.
using ObstacleScan = std::vector<cv::Point2d>;

ObstacleScan ScanGrid(const Grid& grid, const cv::Vec3d& position);
// Of what stands at the camera's height or a little above, which is walls more than furniture.
// `frame` has depth and a pinhole.
ObstacleScan ScanDepth(const Frame& frame, const Rigid3& map_from_camera);

struct PathPoint {
  cv::Point2d position;                   // Metres in the map.
  std::optional<ObstacleScan> obstacles;  // Absent if nothing tells of them.
};

// One for each point of an unbroken path. A doorway is a short stretch on which the way is narrow,
// and wider at both ends. A turn counts unless the way is known to be wide there, as in a room.
std::vector<Junction> FindJunctions(std::span<const PathPoint> path);

}  // namespace wayfix
