#include "server/mapping/view_pairs.h"

#include <algorithm>
#include <cmath>

namespace wayfix {

PairFinder::PairFinder(std::span<const View* const> views, const PairOptions& options)
    : options_(options), min_axis_cosine_(std::cos(options.max_turn_rad)) {
  for (const View* view : views) {
    const Rigid3& pose = *view->map_from_camera;
    Viewpoint viewpoint{view->pass, pose.translation, pose.rotation * cv::Vec3d(0, 0, 1)};
    if (!viewpoints_.empty() && viewpoints_.back().pass == viewpoint.pass) {
      viewpoint.travelled_rad =
          viewpoints_.back().travelled_rad + Separation(viewpoints_.back(), viewpoint);
    }
    views_in_tile_[TileOf(viewpoint.position)].push_back(static_cast<int>(viewpoints_.size()));
    viewpoints_.push_back(viewpoint);
  }
}

PairFinder::Tile PairFinder::TileOf(const cv::Vec3d& position) const {
  const auto index = [this](double metres) {
    return static_cast<int>(std::clamp(std::floor(metres / options_.max_distance_m), -1e9, 1e9));
  };
  return {index(position[0]), index(position[1])};
}

double PairFinder::Separation(const Viewpoint& a, const Viewpoint& b) const {
  const cv::Vec3d shift = (a.position - b.position) / options_.scene_depth_m;
  const cv::Vec3d turn = a.axis - b.axis;
  return std::sqrt(shift.dot(shift) + turn.dot(turn));
}

bool PairFinder::MayOverlap(const Viewpoint& a, const Viewpoint& b) const {
  return a.axis.dot(b.axis) >= min_axis_cosine_ &&
         cv::norm(a.position - b.position) <= options_.max_distance_m;
}

bool PairFinder::SameVisit(const Viewpoint& a, const Viewpoint& b) const {
  return a.pass == b.pass &&
         std::abs(a.travelled_rad - b.travelled_rad) < options_.visit_length_rad;
}

std::vector<int> PairFinder::AlongPass(int view, int direction) const {
  // The next two are tried however far off they are, as in a vehicle's survey of a street.
  constexpr int kAlwaysPaired = 2;
  // Bounds the search where a robot stood still.
  constexpr int kMaxOffset = 256;
  const Viewpoint& own = viewpoints_[view];
  std::vector<int> partners;
  int least_offset = 1;
  double least_separation = options_.first_separation_rad;
  for (int offset = 1; offset <= kMaxOffset && std::ssize(partners) < options_.along_pass;
       ++offset) {
    const int other = view + direction * offset;
    if (other < 0 || other >= std::ssize(viewpoints_) || viewpoints_[other].pass != own.pass) break;
    if (offset < least_offset) continue;
    if (offset > kAlwaysPaired) {
      if (!MayOverlap(own, viewpoints_[other])) break;
      if (Separation(own, viewpoints_[other]) < least_separation) continue;
      least_separation *= 2;
    }
    partners.push_back(other);
    least_offset = 2 * offset;
  }
  return partners;
}

std::vector<int> PairFinder::OtherVisits(int view, const std::function<bool(int)>& eligible) const {
  const Viewpoint& own = viewpoints_[view];
  const auto [column, row] = TileOf(own.position);
  std::vector<std::pair<double, int>> candidates;
  for (int k = 0; k < 9; ++k) {
    const auto tile = views_in_tile_.find({column + k % 3 - 1, row + k / 3 - 1});
    if (tile == views_in_tile_.end()) continue;
    for (const int other : tile->second) {
      const Viewpoint& viewpoint = viewpoints_[other];
      if (MayOverlap(own, viewpoint) && !SameVisit(own, viewpoint) && eligible(other)) {
        candidates.emplace_back(Separation(own, viewpoint), other);
      }
    }
  }
  std::vector<int> partners;
  while (!candidates.empty() && std::ssize(partners) < options_.other_visits) {
    const int best = std::ranges::min(candidates).second;
    partners.push_back(best);
    std::erase_if(candidates, [&](const auto& candidate) {
      return SameVisit(viewpoints_[best], viewpoints_[candidate.second]);
    });
  }
  return partners;
}

}  // namespace wayfix
