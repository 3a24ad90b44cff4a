#include "server/posing/solve_poses.h"

#include <algorithm>
#include <deque>
#include <set>
#include <utility>
#include <vector>

#include "server/mapping/survey_check.h"
#include "server/posing/findings.h"
#include "server/posing/global_adjustment.h"
#include "server/posing/node_choice.h"
#include "server/posing/revisits.h"
#include "server/posing/survey_graph.h"
#include "server/posing/upright_frame.h"

namespace wayfix {
namespace {

// A view with fewer keypoints or points than this has too little texture to be linked.
constexpr int kLeastPoints = 30;

bool IsAnchor(const View* view) { return view->map_from_camera.has_value(); }
bool IsGiven(const View* view) { return IsAnchor(view) && view->pose_origin == PoseOrigin::kGiven; }

bool IsContradicted(const std::map<PassId, PassVerdict>& verdicts, PassId pass) {
  return verdicts.contains(pass) && verdicts.at(pass).fit == PassVerdict::Fit::kContradicted;
}

// Owns copies of views that have been given other poses.
class ViewCopies {
 public:
  void Add(const View& view, const Rigid3& pose) {
    views_.emplace_back(view).map_from_camera = pose;
    pointers_.push_back(&views_.back());
  }
  std::span<const View* const> views() const { return pointers_; }

 private:
  std::deque<View> views_;
  std::vector<const View*> pointers_;
};

class PoseSolver {
 public:
  explicit PoseSolver(const PosingInput& input)
      : input_(input), views_(input.mapping.views.begin(), input.mapping.views.end()) {}

  absl::StatusOr<SolvedPoses> Solve() && {
    for (const View* view : views_) {
      if (!IsAnchor(view)) solved_.passes[view->pass] = {};
    }
    has_anchors_ = std::ranges::any_of(views_, IsAnchor);
    if (has_anchors_ || input_.may_make_frame) RETURN_IF_ERROR(CheckOdometry());
    const bool has_scale =
        std::ranges::any_of(views_, [](const View* view) { return HasScale(*view); });
    if (!has_scale || (!has_anchors_ && !input_.may_make_frame)) {
      for (std::size_t i = 0; i < views_.size(); ++i) {
        LeaveOut(i, has_scale ? NoPoseCause::kOtherFrame : NoPoseCause::kNoMetres);
      }
    } else if (!std::ranges::all_of(views_, IsAnchor)) {
      RETURN_IF_ERROR(SolveViews());
    }
    for (const auto& [pass, views] : left_out_) {
      std::string& finding = solved_.passes.at(pass).finding;
      if (!finding.empty()) finding += ' ';
      finding += DescribeLeftOut(views);
    }
    return std::move(solved_);
  }

 private:
  void LeaveOut(std::size_t view, NoPoseCause cause) {
    left_out_[views_[view]->pass].push_back({views_[view], view, cause});
  }

  absl::StatusOr<std::map<PassId, PassVerdict>> Check(
      const std::map<PassId, ViewCopies>& passes) const {
    std::map<PassId, PassVerdict> verdicts;
    std::vector<PassId> ids;
    ids.reserve(passes.size());
    for (const auto& [id, pass] : passes) ids.push_back(verdicts.try_emplace(id).first->first);
    const MappingInput& mapping = input_.mapping;
    RETURN_IF_ERROR(mapping.for_each("checking the survey", ids.size(), [&](int i) -> absl::Status {
      ASSIGN_OR_RETURN(verdicts.at(ids[i]), CheckPass(passes.at(ids[i]).views(), mapping.features));
      return absl::OkStatus();
    }));
    return verdicts;
  }

  // Runs the survey check on each pass's odometry, and removes the views of those that fail. The
  // check compares nearby views, so drift does not affect it.
  absl::Status CheckOdometry() {
    std::map<PassId, ViewCopies> passes;
    for (const View* view : views_) {
      if (solved_.passes.contains(view->pass) && OdometryOf(*view)) {
        passes[view->pass].Add(*view, *OdometryOf(*view));
      }
    }
    std::set<PassId> with_given_poses;
    for (const View* view : views_) {
      if (IsGiven(view)) with_given_poses.insert(view->pass);
    }
    ASSIGN_OR_RETURN(const auto verdicts, Check(passes));
    for (const auto& [pass, verdict] : verdicts) {
      if (verdict.fit == PassVerdict::Fit::kUntested || verdict.finding.empty()) continue;
      const bool is_odometry = passes.at(pass).views().front()->odom_from_camera.has_value();
      PassSolution& solution = solved_.passes.at(pass);
      solution.finding =
          (is_odometry ? "The poses meant here are its odometry. " : "") + verdict.finding;
      // A pass with given poses is judged by those, later in the training.
      solution.contradicted = IsContradicted(verdicts, pass) && !with_given_poses.contains(pass);
    }
    std::erase_if(views_, [&](const View* view) {
      return !IsAnchor(view) && IsContradicted(verdicts, view->pass);
    });
    return absl::OkStatus();
  }

  // The nodes of the graph, as indices into `all`: every view without a pose, and the anchors near
  // those that these resemble or follow. The work then grows with the new views, and hardly with
  // the map.
  absl::StatusOr<std::vector<int>> ChooseNodes(std::span<const View* const> all,
                                               const ViewSimilarity& similarity) const {
    constexpr int kAroundViews = 4;  // To each side. An anchor needs them for its points.
    const int count = static_cast<int>(all.size());
    const auto is_anchor = [&](int i) { return IsAnchor(all[i]); };
    std::vector<std::vector<int>> centres(count);
    RETURN_IF_ERROR(input_.mapping.for_each("recognising views", count, [&](int i) {
      if (IsAnchor(all[i])) return absl::OkStatus();
      centres[i] =
          FindRevisits(all, similarity, i, input_.options.loops.candidates, is_anchor, is_anchor);
      centres[i].push_back(i);
      return absl::OkStatus();
    }));
    std::set<int> chosen;
    for (const std::vector<int>& some : centres) {
      for (const int centre : some) {
        for (int i = std::max(0, centre - kAroundViews);
             i <= std::min(count - 1, centre + kAroundViews); ++i) {
          if (all[i]->pass == all[centre]->pass) chosen.insert(i);
        }
      }
    }
    std::map<PassId, ViewCopies> given;
    for (const int i : chosen) {
      if (IsGiven(all[i])) given.try_emplace(all[i]->pass);
    }
    for (const View* view : all) {
      if (IsGiven(view) && given.contains(view->pass)) {
        given.at(view->pass).Add(*view, *view->map_from_camera);
      }
    }
    ASSIGN_OR_RETURN(const auto verdicts, Check(given));
    std::erase_if(chosen,
                  [&](int i) { return IsGiven(all[i]) && IsContradicted(verdicts, all[i]->pass); });
    return std::vector<int>(chosen.begin(), chosen.end());
  }

  absl::Status SolveViews() {
    PosingInput input = input_;
    input.mapping.views = views_;
    ASSIGN_OR_RETURN(const auto followers, ChooseFollowers(input));
    std::vector<const View*> all;
    for (std::size_t i = 0; i < views_.size(); ++i) {
      if (!followers[i]) all.push_back(views_[i]);
    }
    ASSIGN_OR_RETURN(const ViewSimilarity similarity, input.compare(all));
    ASSIGN_OR_RETURN(const std::vector<int> chosen, ChooseNodes(all, similarity));
    std::vector<const View*> nodes;
    std::map<ViewId, int> node_of;
    for (const int i : chosen) {
      node_of.emplace(all[i]->id, nodes.size());
      nodes.push_back(all[i]);
    }
    ASSIGN_OR_RETURN(const SurveyGraph survey, BuildSurveyGraph(input, nodes, [&](int a, int b) {
                       return similarity(chosen[a], chosen[b]);
                     }));

    input.mapping.options.noise = survey.graph.noise();
    const std::optional<int> piece =
        has_anchors_ ? survey.graph.anchored_piece() : ChooseFirstPiece(survey);
    std::map<int, Rigid3> poses;
    if (piece) {
      ASSIGN_OR_RETURN(poses, AdjustPiece(survey.graph, *piece, input.mapping));
      CountLoops(survey, *piece);
    }
    std::set<int> ambiguous;
    for (const int node : survey.loops.ambiguous) ambiguous.insert(survey.graph.PieceOf(node));
    ViewCopies posed;
    for (std::size_t i = 0; i < views_.size(); ++i) {
      if (IsAnchor(views_[i])) continue;
      const NodeFollower follower = followers[i].value_or(NodeFollower{static_cast<int>(i)});
      const int node = node_of.at(views_[follower.node]->id);
      if (poses.contains(node)) {
        posed.Add(*views_[i], poses.at(node) * follower.node_from_camera);
        continue;
      }
      const bool is_ambiguous = ambiguous.contains(survey.graph.PieceOf(node));
      ASSIGN_OR_RETURN(const NoPoseCause cause,
                       FindCause(survey.graph, node, piece.has_value(), is_ambiguous));
      LeaveOut(i, cause);
    }
    return Keep(posed);
  }

  // The piece that defines a new map's frame: the largest that has points and a moving camera. The
  // frame is made only once, so a camera that stands still must not make it.
  static std::optional<int> ChooseFirstPiece(const SurveyGraph& survey) {
    constexpr int kLeastNodes = 3;
    const PoseGraph& graph = survey.graph;
    std::optional<int> best;
    for (int piece = 0; piece < graph.size(); ++piece) {
      const auto has_points = [&](int node) { return survey.points[node] >= kLeastPoints; };
      if (std::ranges::count_if(graph.NodesOf(piece), has_points) >= kLeastNodes &&
          Moves(graph, piece) && (!best || graph.MovesToJoin(*best, piece))) {
        best = piece;
      }
    }
    return best;
  }

  static bool Moves(const PoseGraph& graph, int piece) {
    constexpr PoseNoise kShake = {0.15, 10 * kDegree};
    const Rigid3& start = graph.pose(graph.NodesOf(piece).front());
    return std::ranges::any_of(graph.NodesOf(piece), [&](int node) {
      return cv::norm(graph.pose(node).translation - start.translation) > kShake.position_m ||
             AngleBetween(graph.pose(node).rotation, start.rotation) > kShake.rotation_rad;
    });
  }

  absl::StatusOr<NoPoseCause> FindCause(const PoseGraph& graph, int node, bool has_frame,
                                        bool is_ambiguous) const {
    View view = graph.view(node);
    view.map_from_camera.reset();
    ASSIGN_OR_RETURN(const auto features, input_.mapping.features(view.id));
    if (std::ssize(features->keypoints) < kLeastPoints) return NoPoseCause::kNoTexture;
    if (has_frame) {
      if (is_ambiguous) return NoPoseCause::kAmbiguous;
      return HasScale(view) ? NoPoseCause::kCutOff : NoPoseCause::kUnseen;
    }
    if (!HasScale(view)) return NoPoseCause::kNoMetres;
    const bool was_tracked = 2 * std::ssize(graph.NodesOf(graph.PieceOf(node))) > graph.size();
    return was_tracked ? NoPoseCause::kNoMotion : NoPoseCause::kNoTexture;
  }

  // Counts loops for the report. Links whose later ends lie close together in a pass are one loop.
  void CountLoops(const SurveyGraph& survey, int piece) {
    constexpr int kApartNodes = 10;
    const PoseGraph& graph = survey.graph;
    std::set<int> ends;
    for (const auto& [first, second, gap_m] : survey.loops.closed) {
      // Such a link only bridges a moment at which tracking was lost.
      const bool is_tracking =
          graph.view(first).pass == graph.view(second).pass && second - first <= kApartNodes;
      if (is_tracking || graph.PieceOf(first) != piece) continue;
      const int end = graph.IsAnchor(second) ? first : second;
      ends.insert(end);
      double& drift_m = solved_.passes.at(graph.view(end).pass).drift_m;
      drift_m = std::max(drift_m, gap_m);
    }
    std::map<PassId, int> last_end;
    for (const int end : ends) {
      const auto [last, is_first] = last_end.emplace(graph.view(end).pass, end);
      if (is_first || end - last->second > kApartNodes)
        ++solved_.passes.at(last->first).loops_closed;
      last->second = end;
    }
  }

  absl::Status Keep(const ViewCopies& posed) {
    Rigid3 map_from_piece;
    solved_.made_frame = !has_anchors_ && !posed.views().empty();
    if (solved_.made_frame) {
      MappingInput mapping = input_.mapping;
      mapping.views = posed.views();
      ASSIGN_OR_RETURN(map_from_piece, FindUprightFrame(mapping));
    }
    for (const View* view : posed.views()) {
      solved_.map_from_camera[view->id] = map_from_piece * *view->map_from_camera;
    }
    return absl::OkStatus();
  }

  const PosingInput& input_;
  std::vector<const View*> views_;  // Without those whose odometry is contradicted.
  bool has_anchors_ = false;
  std::map<PassId, std::vector<LeftOutView>> left_out_;
  SolvedPoses solved_;
};

}  // namespace

absl::StatusOr<SolvedPoses> SolvePoses(const PosingInput& input) {
  return PoseSolver(input).Solve();
}

}  // namespace wayfix
