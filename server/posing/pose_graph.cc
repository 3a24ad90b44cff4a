#include "server/posing/pose_graph.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <queue>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "common/status.h"
#include "server/mapping/bundle_solver.h"
#include "server/mapping/rotation_vector.h"

namespace wayfix {
namespace {

cv::Vec6d Stacked(const cv::Vec3d& a, const cv::Vec3d& b) {
  return {a[0], a[1], a[2], b[0], b[1], b[2]};
}

cv::Matx66d CovarianceOf(const PoseNoise& noise) {
  return cv::Matx66d::diag(Stacked(cv::Vec3d::all(std::pow(noise.position_m, 2)),
                                   cv::Vec3d::all(std::pow(noise.rotation_rad, 2))));
}

}  // namespace

// Composes the motions round a loop, and propagates their covariances to first order. The adjoint
// expresses each error as a twist in the frame of the node where the walk began.
class PoseGraph::Walk {
 public:
  explicit Walk(const PoseGraph& graph) : graph_(graph) {}

  // Returns the node at the motion's other end.
  int Cross(const ViewMotion& motion, int from) {
    const bool forwards = from == motion.first;
    const auto& [step, covariance] = motion.first_from_second;
    const Rigid3 first = forwards ? at_ : at_ * step.Inverse();
    const Rigid3 second = first * step;
    at_ = forwards ? second : first;

    const cv::Matx33d lever = CrossMatrix(second.translation) * first.rotation;
    cv::Matx66d adjoint;
    for (int i = 0; i < 3; ++i) {
      for (int k = 0; k < 3; ++k) {
        adjoint(i, k) = adjoint(3 + i, 3 + k) = first.rotation(i, k);
        adjoint(i, 3 + k) = lever(i, k);
      }
    }
    covariance_ += adjoint * covariance * adjoint.t();
    if (const auto& odometry = motion.odometry) {
      // A bias errs the same way at every step, so its effects add up before they are squared.
      const SensorNoise& noise = graph_.noise_;
      const double sign = forwards ? 1 : -1;
      const cv::Vec6d turn = sign * (adjoint * Stacked({}, odometry->up));
      BiasEffects& effects = bias_effects_[graph_.view(motion.first).pass];
      effects[0] += sign * noise.odometry_scale_share * (adjoint * Stacked(step.translation, {}));
      effects[1] += noise.odometry_veer_rad_per_m * odometry->travelled_m * turn;
      effects[2] += noise.odometry_turn_share * odometry->turn_rad * turn;
    }
    return forwards ? motion.second : motion.first;
  }

  double SquaredGap() const {
    cv::Matx66d covariance = covariance_;
    for (const auto& [pass, effects] : bias_effects_) {
      for (const cv::Vec6d& effect : effects) covariance += effect * effect.t();
    }
    // The gap is taken as a twist, the logarithm of the rigid motion, in which the errors are
    // linear.
    const cv::Vec3d turn = RotationVectorOf(at_.rotation);
    const cv::Vec6d gap = Stacked(LeftJacobian(turn).inv() * at_.translation, turn);
    return gap.dot(covariance.solve(gap, cv::DECOMP_SVD));
  }

 private:
  using BiasEffects = std::array<cv::Vec6d, OdometryBias::channels>;

  const PoseGraph& graph_;
  Rigid3 at_;
  cv::Matx66d covariance_;
  std::map<PassId, BiasEffects> bias_effects_;
};

PoseGraph::PoseGraph(std::vector<View> views, const PoseNoise& anchor_noise,
                     const SensorNoise& noise)
    : views_(std::move(views)),
      noise_(noise),
      members_(views_.size() + 1),
      edges_at_(views_.size() + 1) {
  for (int node = 0; node < size(); ++node) {
    is_anchor_.push_back(views_[node].map_from_camera.has_value());
    piece_of_.push_back(IsAnchor(node) ? anchored_piece() : node);
    members_[PieceOf(node)].push_back(node);
    if (IsAnchor(node)) {
      Connect({size(), node, {pose(node), CovarianceOf(anchor_noise)}});
    } else {
      views_[node].map_from_camera.emplace();
    }
  }
}

bool PoseGraph::MovesToJoin(int piece, int other) const {
  const auto rank = [this](int each) {
    return std::tuple(each == anchored_piece(), members_[each].size(), -each);
  };
  return rank(piece) < rank(other);
}

void PoseGraph::Connect(const ViewMotion& motion) {
  constexpr double kLeverM = 5;  // Converts an error of rotation to one of position this far away.
  const cv::Matx66d& covariance = motion.first_from_second.covariance;
  variances_.push_back(cv::trace(covariance.get_minor<3, 3>(0, 0)) +
                       kLeverM * kLeverM * cv::trace(covariance.get_minor<3, 3>(3, 3)));
  for (const int node : {motion.first, motion.second}) {
    edges_at_[node].push_back(static_cast<int>(edges_.size()));
  }
  edges_.push_back(motion);
}

void PoseGraph::Bridge(int first, int second, const PoseNoise& reach) {
  Connect({first, second, {{}, CovarianceOf(reach)}});
}

void PoseGraph::Add(const ViewMotion& motion) {
  motions_.push_back(motion);
  Connect(motion);
  int staying = PieceOf(motion.first);
  int moving = PieceOf(motion.second);
  if (staying == moving) return;
  Rigid3 shift = pose(motion.first) * motion.first_from_second.pose * pose(motion.second).Inverse();
  if (MovesToJoin(staying, moving)) {
    std::swap(staying, moving);
    shift = shift.Inverse();
  }
  // Rounding would otherwise grow with every product of a pose and its inverse.
  shift = Rigid3::FromQuaternion(shift.Quaternion(), shift.translation);
  for (const int node : std::exchange(members_[moving], {})) {
    views_[node].map_from_camera = shift * pose(node);
    piece_of_[node] = staying;
    members_[staying].push_back(node);
  }
}

// Dijkstra's search starts at `to`, so that each node's recorded edge leads towards `to`.
bool PoseGraph::WalkLeastVariancePath(int from, int to, Walk& walk) const {
  struct Reached {
    double variance = 0;
    int edge = 0;
  };
  std::unordered_map<int, Reached> reached = {{to, {}}};
  std::priority_queue<std::pair<double, int>, std::vector<std::pair<double, int>>, std::greater<>>
      frontier;
  frontier.emplace(0, to);
  while (!frontier.empty() && frontier.top().second != from) {
    const auto [variance, node] = frontier.top();
    frontier.pop();
    if (variance > reached.at(node).variance) continue;
    for (const int edge : edges_at_[node]) {
      const int other = edges_[edge].first + edges_[edge].second - node;
      const Reached further{variance + variances_[edge], edge};
      const auto [entry, is_new] = reached.emplace(other, further);
      if (!is_new && !(further.variance < entry->second.variance)) continue;
      entry->second = further;
      frontier.emplace(further.variance, other);
    }
  }
  if (frontier.empty()) return false;
  for (int node = from; node != to;) node = walk.Cross(edges_[reached.at(node).edge], node);
  return true;
}

double PoseGraph::SquaredGap(const ViewMotion& motion) const {
  Walk walk(*this);
  return WalkLeastVariancePath(walk.Cross(motion, motion.first), motion.first, walk)
             ? walk.SquaredGap()
             : 0;
}

double PoseGraph::SquaredGap(const ViewMotion& a, const ViewMotion& b) const {
  const int way_back = PieceOf(b.first) == PieceOf(a.second) ? b.first : b.second;
  Walk walk(*this);
  WalkLeastVariancePath(walk.Cross(a, a.first), way_back, walk);
  WalkLeastVariancePath(walk.Cross(b, way_back), a.first, walk);
  return walk.SquaredGap();
}

absl::Status PoseGraph::Optimize(const std::function<absl::Status()>& proceed) {
  // A weak prior that only fixes the gauge: each piece's position and orientation as a whole.
  constexpr PoseNoise kLoose = {1000, 100};
  // A new loop's whole gap starts in one edge, so the first round must not take that for an
  // outlier.
  constexpr std::array kLossSigmas = {1e4, 2.0};
  constexpr AdjustmentOptions kOptions = {.iterations_per_round = 20};
  Bundle bundle{.noise = noise_, .motions = motions_, .odometry_biases = biases_};
  for (int node = 0; node < size(); ++node) {
    bundle.views.push_back({&views_[node],
                            IsAnchor(node) ? ViewRole::kFixed : ViewRole::kNew,
                            pose(node),
                            {.noise = kLoose}});
  }
  for (const double loss_sigmas : kLossSigmas) {
    RETURN_IF_ERROR(SolveBundle(bundle, {}, loss_sigmas, kOptions, proceed));
  }
  for (int node = 0; node < size(); ++node) {
    views_[node].map_from_camera = bundle.views[node].map_from_camera;
  }
  biases_ = std::move(bundle.odometry_biases);
  return absl::OkStatus();
}

}  // namespace wayfix
