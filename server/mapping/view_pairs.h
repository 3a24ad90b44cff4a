#pragma once

#include <functional>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "server/map/view.h"
#include "server/mapping/mapping_options.h"

namespace wayfix {

// Says which views are worth matching, from their order and their given poses. Views are named by
// their index. Immutable, so threads may share one instance.
class PairFinder {
 public:
  // `views` are posed, and in order of pass and then of index.
  PairFinder(std::span<const View* const> views, const PairOptions& options);

  // Views of the same pass, nearest first: later ones if `direction` is 1, earlier ones if -1.
  std::vector<int> AlongPass(int view, int direction) const;

  // The `eligible` view with the least separation in each of a few other visits, best first. A
  // visit may be another pass, a loop in this one, or a photograph of an unordered set.
  std::vector<int> OtherVisits(int view, const std::function<bool(int)>& eligible) const;

 private:
  using Tile = std::pair<int, int>;

  struct Viewpoint {
    PassId pass;
    cv::Vec3d position;
    cv::Vec3d axis;
    double travelled_rad = 0;  // The separations along its pass, added up.
  };

  Tile TileOf(const cv::Vec3d& position) const;
  double Separation(const Viewpoint& a, const Viewpoint& b) const;
  bool MayOverlap(const Viewpoint& a, const Viewpoint& b) const;
  bool SameVisit(const Viewpoint& a, const Viewpoint& b) const;

  PairOptions options_;
  double min_axis_cosine_;
  std::vector<Viewpoint> viewpoints_;
  std::map<Tile, std::vector<int>> views_in_tile_;
};

}  // namespace wayfix
