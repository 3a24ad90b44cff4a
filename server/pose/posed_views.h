#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "server/map/parts.h"
#include "server/map/view.h"
#include "server/pose/view_points.h"

namespace wayfix {

struct PosedView {
  ViewId id;
  Rigid3 map_from_camera;
  Pinhole pinhole;
  PartId points;  // Of its serialised ViewPoints.
};

// One of the two ways in which a view is described.
struct Vantage {
  const PosedView* view = nullptr;
  bool orbited = false;

  const PointSet& Of(const ViewPoints& points) const {
    return orbited ? points.orbited : points.seen;
  }
  bool operator==(const Vantage&) const = default;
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

  // Up to `count` vantages that between them cover the outlook from the most similar angle and
  // distance, best first.
  std::vector<Vantage> Covering(const Outlook& outlook, int count) const;

  // Those within a few metres; their number does not grow with the map.
  std::vector<const PosedView*> Near(const cv::Vec3d& position) const;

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
