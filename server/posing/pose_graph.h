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

  // Pieces are numbered up to `size()`, which is the anchors'. Most are empty.
  int PieceOf(int node) const { return piece_of_[node]; }
  int anchored_piece() const { return size(); }
  std::span<const int> NodesOf(int piece) const { return members_[piece]; }
  // Whether `piece` would be the one to move, were the two joined.
  bool GivesWayTo(int piece, int other) const;

  // If the motion joins two pieces, one of them moves to fit it.
  void Add(const ViewMotion& motion);
  std::span<const ViewMotion> motions() const { return motions_; }
  // Says that two nodes lie about this near each other. That is too vague to join their pieces or
  // to move them, but a path may cross it.
  void Bridge(int first, int second, const PoseNoise& reach);
  const std::map<PassId, OdometryBias>& odometry_biases() const { return biases_; }

  // The squared Mahalanobis length of the gap that `motion` leaves in a loop with the surest path
  // between its two nodes (Olson 2009). 0 if there is no path.
  double SquaredGap(const ViewMotion& motion) const;
  // The same for the loop that two motions between the same two pieces would make.
  double SquaredGap(const ViewMotion& a, const ViewMotion& b) const;

  // Spreads the loops' gaps over their edges. An edge that still does not fit then loses its say.
  absl::Status Optimize(const std::function<absl::Status()>& proceed);

 private:
  class Walk;

  void Connect(const ViewMotion& motion);
  // Returns false if there is none.
  bool WalkSurestPath(int from, int to, Walk& walk) const;

  std::vector<View> views_;
  SensorNoise noise_;
  std::vector<bool> is_anchor_;
  std::vector<int> piece_of_;
  std::vector<std::vector<int>> members_;
  std::vector<ViewMotion> motions_;
  // What paths are made of: the motions, the bridges, and an edge to each anchor from one more
  // node, which is the map's origin.
  std::vector<ViewMotion> edges_;
  std::vector<double> doubts_;  // By edge: the variance that it adds to a path, in m².
  std::vector<std::vector<int>> edges_at_;
  std::map<PassId, OdometryBias> biases_;
};

}  // namespace wayfix
