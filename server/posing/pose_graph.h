#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "server/mapping/bundle.h"

namespace wayfix {

// Views as nodes, and measured motions between them as edges. Nodes that edges connect form a
// piece, and each piece has a frame of its own. All anchors are one piece, in the map's frame.
class PoseGraph {
 public:
  // The views that have a pose are the anchors. `anchor_noise` is how far each may be off.
  PoseGraph(std::vector<View> views, const PoseNoise& anchor_noise, const SensorNoise& noise);

  int size() const { return static_cast<int>(views_.size()); }
  const SensorNoise& noise() const { return noise_; }
  // Its pose is the estimate, in the frame of its piece.
  const View& view(int node) const { return views_[node]; }
  const Rigid3& pose(int node) const { return *views_[node].map_from_camera; }
  bool IsAnchor(int node) const { return is_anchor_[node]; }

  // Pieces are numbered from 0 to `size()`, and the last holds the anchors. Most are empty.
  int PieceOf(int node) const { return piece_of_[node]; }
  int anchored_piece() const { return size(); }
  std::span<const int> NodesOf(int piece) const { return members_[piece]; }
  // Whether `piece` would be the one to move, were the two joined.
  bool MovesToJoin(int piece, int other) const;

  // If the motion joins two pieces, one of them moves to fit it.
  void Add(const ViewMotion& motion);
  std::span<const ViewMotion> motions() const { return motions_; }
  // Records that two nodes are within about `reach` of each other, as when tracking was lost
  // between them. That is too vague to join their pieces or to move them, but SquaredGap's paths
  // may use it.
  void Bridge(int first, int second, const PoseNoise& reach);
  const std::map<PassId, OdometryBias>& odometry_biases() const { return biases_; }

  // The squared Mahalanobis length of the gap in the loop that `motion` forms with the path of
  // least variance between its two nodes (Olson 2009). 0 if there is no path.
  double SquaredGap(const ViewMotion& motion) const;
  // The same for the loop that two motions between the same two pieces would make.
  double SquaredGap(const ViewMotion& a, const ViewMotion& b) const;

  // Spreads the loops' gaps over their edges. The robust loss then discounts any edge that still
  // does not fit.
  absl::Status Optimize(const std::function<absl::Status()>& proceed);

 private:
  class Walk;

  void Connect(const ViewMotion& motion);
  // Returns false if there is no path.
  bool WalkLeastVariancePath(int from, int to, Walk& walk) const;

  std::vector<View> views_;
  SensorNoise noise_;
  std::vector<bool> is_anchor_;
  std::vector<int> piece_of_;
  std::vector<std::vector<int>> members_;
  std::vector<ViewMotion> motions_;
  // The edges that paths may use: the motions, the bridges, and one to each anchor from an extra
  // node at the map's origin.
  std::vector<ViewMotion> edges_;
  std::vector<double> variances_;  // By edge: the variance that it adds to a path, in m².
  std::vector<std::vector<int>> edges_at_;
  std::map<PassId, OdometryBias> biases_;
};

}  // namespace wayfix
