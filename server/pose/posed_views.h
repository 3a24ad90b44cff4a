#pragma once

#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "server/map/parts.h"
#include "server/map/view.h"
#include "server/pose/view_points.h"

namespace wayfix {

// Whether training should make ViewPoints for the view.
inline bool CanGivePose(const View& view) {
  return view.has_depth && view.map_from_camera && view.pinhole;
}

struct PosedView {
  ViewId id;
  Rigid3 map_from_camera;
  Pinhole pinhole;
  PartId points;  // Of its serialised ViewPoints.
};

// What a camera looks at, taken to be a wall at one distance.
struct Outlook {
  Rigid3 map_from_camera;
  Pinhole pinhole;
  double depth_m = 0;
};

// The views of a model from which a pose can be had, found by id or by what they see. Their points
// are read on demand. Immutable, so threads may share one instance.
class PosedViews {
 public:
  PosedViews(std::vector<PosedView> views, PartReader parts);

  bool empty() const { return views_.empty(); }

  // Null for a view without range or pose.
  const PosedView* Find(ViewId id) const;

  // Up to `count` views that between them cover the outlook from the most similar angle and
  // distance, best first. Only views nearby are considered, so the cost does not grow with the map.
  std::vector<const PosedView*> Covering(const Outlook& outlook, int count) const;

  absl::StatusOr<std::shared_ptr<const ViewPoints>> Points(const PosedView& view) const {
    return parts_.Load<ViewPoints>(view.points);
  }

 private:
  using Tile = std::pair<int, int>;

  static Tile TileOf(const cv::Vec3d& position);

  std::vector<PosedView> views_;  // By id.
  std::map<Tile, std::vector<int>> views_in_tile_;
  PartReader parts_;
};

}  // namespace wayfix
