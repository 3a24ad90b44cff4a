#pragma once

#include <functional>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "server/map/parts.h"
#include "server/map/view.h"
#include "server/structure/view_points.h"

namespace wayfix {

// A view whose pose has been solved, and which sees points.
struct Keyframe {
  ViewId id;
  Rigid3 map_from_camera;  // As adjusted, in the frame of the given poses.
  Pinhole pinhole;
  PartId points;  // Of its serialised ViewPoints.
  // How far the structure around it may lie from the map's frame: the standard deviations along and
  // about each axis. No number of matches makes a pose surer than this.
  double sigma_m = 0.01;
  double sigma_rad = 0.01;
  std::vector<ViewId> covisible;  // The keyframes that share points with it, most first.
};

// Thread-safe.
using PointLoader = std::function<absl::StatusOr<std::shared_ptr<const ViewPoints>>(PartId)>;

// The views of a model from which a pose can be had, found by id or by position. Their points
// are read on demand. Immutable, so threads may share one instance.
class Structure {
 public:
  Structure(std::vector<Keyframe> views, PointLoader load_points);

  bool empty() const { return views_.empty(); }

  // Null for a view that is no keyframe.
  const Keyframe* Find(ViewId id) const;

  // The keyframes within a few metres. Their number does not grow with the map.
  std::vector<const Keyframe*> Near(const cv::Vec3d& position) const;

  absl::StatusOr<std::shared_ptr<const ViewPoints>> Points(const Keyframe& view) const {
    return load_points_(view.points);
  }

 private:
  using Tile = std::pair<int, int>;

  static Tile TileOf(const cv::Vec3d& position);

  std::vector<Keyframe> views_;  // By id.
  std::map<Tile, std::vector<int>> views_in_tile_;
  PointLoader load_points_;
};

}  // namespace wayfix
