#include "server/posing/survey_graph.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "server/posing/local_structure.h"
#include "server/posing/odometry_motion.h"
#include "server/posing/revisits.h"

namespace wayfix {
namespace {

using Pairs = std::set<std::pair<int, int>>;

// How far the poses of two visits to one spot may disagree.
constexpr PoseNoise kAnchorNoise = {0.1, 1.5 * kDegree};

std::optional<double> SecondsBetween(const View& first, const View& second) {
  if (!first.capture_time || !second.capture_time || *second.capture_time <= *first.capture_time) {
    return std::nullopt;
  }
  return std::chrono::duration<double>(*second.capture_time).count() -
         std::chrono::duration<double>(*first.capture_time).count();
}

// Whether a strong link contradicts a step of odometry by more than noise can explain, as when the
// odometry is reset or the robot is carried.
bool Refutes(const ViewLink& link, const ViewMotion& odometry) {
  constexpr int kSureInliers = 40;
  constexpr PoseNoise kJump = {0.5, 15 * kDegree};
  const Rigid3& seen = link.motion.first_from_second.pose;
  const Rigid3& reported = odometry.first_from_second.pose;
  return link.inliers >= kSureInliers &&
         (cv::norm(seen.translation - reported.translation) > kJump.position_m ||
          AngleBetween(seen.rotation, reported.rotation) > kJump.rotation_rad);
}

// Measures the distance travelled along each pass, to tell a true revisit from a view that merely
// still sees what an earlier one saw.
class Odometer {
 public:
  explicit Odometer(const PoseGraph& graph)
      : graph_(graph), runs_(graph.size()), way_m_(graph.size()) {
    for (int node = 1; node < graph.size(); ++node) {
      const bool continues = graph.view(node).pass == graph.view(node - 1).pass &&
                             graph.PieceOf(node) == graph.PieceOf(node - 1);
      runs_[node] = runs_[node - 1] + (continues ? 0 : 1);
      if (continues) way_m_[node] = way_m_[node - 1] + DirectM(node - 1, node);
    }
  }

  // Whether the way from one to the other is unbroken and about straight. Tracking has then
  // measured it already.
  bool IsOneVisit(int a, int b) const {
    constexpr double kDetourShare = 1.5;
    return runs_[a] == runs_[b] && std::abs(way_m_[a] - way_m_[b]) < kDetourShare * DirectM(a, b);
  }

 private:
  // A radian of turning counts as a metre.
  double DirectM(int a, int b) const {
    return std::hypot(cv::norm(graph_.pose(a).translation - graph_.pose(b).translation),
                      AngleBetween(graph_.pose(a).rotation, graph_.pose(b).rotation));
  }

  const PoseGraph& graph_;
  std::vector<int> runs_;
  std::vector<double> way_m_;
};

class GraphBuilder {
 public:
  GraphBuilder(const PosingInput& input, std::span<const View* const> nodes,
               const ViewSimilarity& similarity)
      : input_(input),
        nodes_(nodes),
        count_(static_cast<int>(nodes.size())),
        similarity_(similarity),
        local_(nodes.size()) {}

  absl::StatusOr<SurveyGraph> Build() {
    RETURN_IF_ERROR(Triangulate());
    std::vector<View> views;
    for (int node = 0; node < count_; ++node) {
      View& view = views.emplace_back(*nodes_[node]);
      if (view.map_from_camera) view.map_from_camera = local_[node].pose;
    }
    SensorNoise noise = input_.mapping.options.noise;
    // Where odometry alone says what a metre is, its scale is right by definition.
    if (std::ranges::none_of(
            views, [](const View& view) { return view.map_from_camera || view.has_depth; })) {
      noise.odometry_scale_share = 1e-5;
    }
    SurveyGraph built{.graph = {std::move(views), kAnchorNoise, noise}};
    ASSIGN_OR_RETURN(built.points, CountPoints());
    RETURN_IF_ERROR(FollowPasses(built.graph));
    BridgeLosses(built.graph);
    RETURN_IF_ERROR(Recognize(built));
    return built;
  }

 private:
  bool IsAnchor(int node) const { return nodes_[node]->map_from_camera.has_value(); }
  bool InOnePass(int a, int b) const { return b < count_ && nodes_[a]->pass == nodes_[b]->pass; }

  // Whether the odometry's step to the node is far longer than the one before, and may be false.
  bool IsJump(std::span<const int> before, int node) const {
    constexpr double kLeastSeparation = 0.4;
    constexpr double kStepsAtOnce = 4;
    const auto separation = [this](int a, int b) {
      const Rigid3 step = OdometryOf(*nodes_[a])->Inverse() * *OdometryOf(*nodes_[b]);
      return std::hypot(cv::norm(step.translation) / input_.mapping.options.pairs.scene_depth_m,
                        AngleBetween(step.rotation, cv::Matx33d::eye()));
    };
    return before.size() >= 2 &&
           separation(before.back(), node) >
               std::max(kLeastSeparation,
                        kStepsAtOnce * separation(before.end()[-2], before.back()));
  }

  // Fills `local_`. The anchors are solved together. Views with odometry are solved in the
  // stretches between its jumps, and paired only along their pass, since drift hides where the pass
  // returns.
  absl::Status Triangulate() {
    std::vector<std::vector<int>> groups(1);  // The anchors come first.
    for (int node = 0; node < count_; ++node) {
      if (IsAnchor(node)) {
        groups.front().push_back(node);
      } else if (OdometryOf(*nodes_[node])) {
        if (groups.size() == 1 || !InOnePass(groups.back().back(), node) ||
            IsJump(groups.back(), node)) {
          groups.emplace_back();
        }
        groups.back().push_back(node);
      }
    }
    for (const std::vector<int>& group : groups) {
      const bool by_odometry = &group != &groups.front();
      std::vector<View> views;
      views.reserve(group.size());
      std::vector<const View*> pointers;
      for (const int node : group) {
        pointers.push_back(&views.emplace_back(*nodes_[node]));
        if (by_odometry) views.back().map_from_camera = OdometryOf(*nodes_[node]);
      }
      MappingInput mapping = input_.mapping;
      mapping.views = pointers;
      if (by_odometry) mapping.options.pairs.other_visits = 0;
      ASSIGN_OR_RETURN(std::vector<LocalView> solved, SolveLocally(mapping));
      for (std::size_t i = 0; i < group.size(); ++i) local_[group[i]] = std::move(solved[i]);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<int>> CountPoints() const {
    std::vector<int> points(count_);
    RETURN_IF_ERROR(input_.mapping.for_each("finding features", count_, [&](int i) -> absl::Status {
      ASSIGN_OR_RETURN(const auto features, input_.mapping.features(nodes_[i]->id));
      const std::vector<KeypointDepth>& depths = local_[i].depths;
      for (std::size_t k = 0; k < features->depths_m.size(); ++k) {
        if (features->depths_m[k] > 0 || (!depths.empty() && depths[k].depth_m > 0)) ++points[i];
      }
      return absl::OkStatus();
    }));
    return points;
  }

  // Links those of the pairs that have not been tried yet.
  absl::StatusOr<std::vector<ViewLink>> Link(std::string_view stage, const Pairs& pairs) {
    std::vector<std::pair<int, int>> fresh;
    for (const auto& pair : pairs) {
      if (tried_.insert(pair).second) fresh.push_back(pair);
    }
    std::vector<std::optional<ViewLink>> found(fresh.size());
    RETURN_IF_ERROR(input_.mapping.for_each(stage, fresh.size(), [&](int i) -> absl::Status {
      const auto [a, b] = fresh[i];
      ASSIGN_OR_RETURN(const auto of_a, input_.mapping.features(nodes_[a]->id));
      ASSIGN_OR_RETURN(const auto of_b, input_.mapping.features(nodes_[b]->id));
      found[i] = LinkViews({a, *nodes_[a]->pinhole, *of_a, local_[a].depths},
                           {b, *nodes_[b]->pinhole, *of_b, local_[b].depths},
                           input_.mapping.options.noise, input_.options.links);
      return absl::OkStatus();
    }));
    std::vector<ViewLink> links;
    for (const std::optional<ViewLink>& link : found) {
      if (link) links.push_back(*link);
    }
    return links;
  }

  // From a node to the next of its pass that has odometry too.
  std::optional<ViewMotion> OdometryFrom(int node) const {
    if (!OdometryOf(*nodes_[node])) return std::nullopt;
    int next = node + 1;
    while (InOnePass(node, next) && !OdometryOf(*nodes_[next])) ++next;
    if (!InOnePass(node, next) || (IsAnchor(node) && IsAnchor(next))) return std::nullopt;
    const bool adjusted = !IsAnchor(node) && !IsAnchor(next);
    const auto pose = [&](int i) { return adjusted ? local_[i].pose : *OdometryOf(*nodes_[i]); };
    return MotionByOdometry(node, pose(node), next, pose(next), input_.options.odometry);
  }

  // Adds the motions between views that follow each other.
  absl::Status FollowPasses(PoseGraph& graph) {
    Pairs pairs;
    for (int node = 0; node < count_; ++node) {
      for (const int other : {node + 1, node + 2, node + 4}) {
        if (!InOnePass(node, other) || (IsAnchor(node) && IsAnchor(other))) continue;
        const bool ranged = nodes_[node]->has_depth || nodes_[other]->has_depth;
        if (ranged ||
            (other == node + 1 && (HasScale(*nodes_[node]) || HasScale(*nodes_[other])))) {
          pairs.emplace(node, other);
        }
      }
    }
    ASSIGN_OR_RETURN(std::vector<ViewLink> links, Link("tracking", pairs));

    std::vector<std::optional<ViewMotion>> odometry(count_);
    for (int node = 0; node < count_; ++node) odometry[node] = OdometryFrom(node);
    std::erase_if(links, [&](const ViewLink& link) {
      std::optional<ViewMotion>& step = odometry[link.motion.first];
      if (!step || step->second != link.motion.second) return false;
      if (Refutes(link, *step)) step.reset();
      // Without range, the link's points came from this very step, so it has nothing to add.
      return step && !nodes_[link.motion.first]->has_depth;
    });
    for (const std::optional<ViewMotion>& step : odometry) {
      if (step) graph.Add(*step);
    }
    std::ranges::stable_sort(links, std::greater(), &ViewLink::inliers);
    for (const ViewLink& link : links) {
      const ViewMotion& motion = link.motion;
      if (graph.PieceOf(motion.first) != graph.PieceOf(motion.second) ||
          graph.SquaredGap(motion) < input_.options.loops.gate) {
        graph.Add(motion);
      }
    }
    return absl::OkStatus();
  }

  // Where tracking was lost, the camera cannot have moved or turned much faster than it ever did.
  void BridgeLosses(PoseGraph& graph) const {
    constexpr PoseNoise kSlack = {0.2, 5 * kDegree};
    constexpr double kUselessRad = 1;
    PoseNoise fastest = {0.5, 0.5};  // In a second.
    std::map<int, double> losses_s;
    for (int node = 0; node + 1 < count_; ++node) {
      const std::optional<double> seconds = SecondsBetween(*nodes_[node], *nodes_[node + 1]);
      if (!InOnePass(node, node + 1) || !seconds) continue;
      if (graph.PieceOf(node) != graph.PieceOf(node + 1)) {
        losses_s[node] = *seconds;
        continue;
      }
      const Rigid3 step = graph.pose(node).Inverse() * graph.pose(node + 1);
      fastest = {std::max(fastest.position_m, cv::norm(step.translation) / *seconds),
                 std::max(fastest.rotation_rad,
                          AngleBetween(step.rotation, cv::Matx33d::eye()) / *seconds)};
    }
    for (const auto& [node, seconds] : losses_s) {
      const PoseNoise reach = {kSlack.position_m + fastest.position_m * seconds,
                               kSlack.rotation_rad + fastest.rotation_rad * seconds};
      if (reach.rotation_rad < kUselessRad) graph.Bridge(node, node + 1, reach);
    }
  }

  // The pairs to verify: each node that is not an anchor, with its `count` likeliest revisits. With
  // `apart`, only revisits in a piece that the node's own would move to join.
  absl::StatusOr<Pairs> FindCandidates(const PoseGraph& graph, int count, bool apart) const {
    const Odometer odometer(graph);
    std::vector<std::vector<int>> found(count_);
    RETURN_IF_ERROR(input_.mapping.for_each("finding loops", count_, [&](int node) {
      if (IsAnchor(node)) return absl::OkStatus();
      const auto is_eligible = [&](int other) {
        return HasScale(*nodes_[other]) &&
               (!apart || graph.MovesToJoin(graph.PieceOf(node), graph.PieceOf(other)));
      };
      found[node] = FindRevisits(nodes_, similarity_, node, count, is_eligible,
                                 [&](int other) { return !odometer.IsOneVisit(node, other); });
      return absl::OkStatus();
    }));
    Pairs pairs;
    for (int node = 0; node < count_; ++node) {
      for (const int other : found[node]) pairs.insert(std::minmax(node, other));
    }
    return pairs;
  }

  absl::Status Recognize(SurveyGraph& built) {
    const LoopOptions& options = input_.options.loops;
    PoseGraph& graph = built.graph;
    const auto proceed = [this] { return input_.mapping.proceed("closing loops", 0, 1); };
    std::vector<ViewLink> links;
    for (const bool again : {false, true}) {
      const int count = again ? options.further_candidates : options.candidates;
      ASSIGN_OR_RETURN(const Pairs pairs, FindCandidates(graph, count, again));
      ASSIGN_OR_RETURN(const std::vector<ViewLink> more, Link("verifying loops", pairs));
      if (again && more.empty()) break;
      links.insert(links.end(), more.begin(), more.end());
      ASSIGN_OR_RETURN(LoopOutcome outcome, CloseLoops(graph, links, options, proceed));
      std::ranges::move(outcome.closed, std::back_inserter(built.loops.closed));
      built.loops.ambiguous = std::move(outcome.ambiguous);
      std::erase_if(links, [&](const ViewLink& link) {
        return graph.PieceOf(link.motion.first) == graph.PieceOf(link.motion.second);
      });
    }
    return absl::OkStatus();
  }

  const PosingInput& input_;
  std::span<const View* const> nodes_;
  int count_;
  const ViewSimilarity& similarity_;
  std::vector<LocalView> local_;  // Empty for a node with neither a pose nor odometry.
  Pairs tried_;
};

}  // namespace

absl::StatusOr<SurveyGraph> BuildSurveyGraph(const PosingInput& input,
                                             std::span<const View* const> nodes,
                                             const ViewSimilarity& similarity) {
  return GraphBuilder(input, nodes, similarity).Build();
}

}  // namespace wayfix
