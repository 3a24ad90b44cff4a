#include "server/posing/loop_closing.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <span>
#include <utility>

#include "common/status.h"

namespace wayfix {
namespace {

// Two links agree if their poses differ by less than this, plus a share of the distance between
// them, which allows for drift.
constexpr PoseNoise kAgreement = {0.4, 10 * kDegree};
constexpr double kDriftShare = 0.1;
// Links whose ends lie within this many nodes of each other are neighbours.
constexpr int kBesideNodes = 5;
// The factor by which a placement must beat a rival, at each node and then in total.
constexpr int kClearLead = 2;
constexpr std::size_t kMostPlacements = 16;
// A round joins each piece at most once. This only bounds the work.
constexpr int kMostRounds = 50;

// The pose that a link proposes for one of its nodes, in the frame of the other node's piece.
struct Proposal {
  Proposal(const PoseGraph& graph, const ViewLink& by, int of)
      : link(&by), node(of), now(graph.pose(of)) {
    const ViewMotion& motion = by.motion;
    const Rigid3& step = motion.first_from_second.pose;
    proposed = node == motion.second ? graph.pose(motion.first) * step
                                     : graph.pose(motion.second) * step.Inverse();
  }

  double GapM() const { return cv::norm(proposed.translation - now.translation); }

  bool AgreesWith(const Proposal& other) const {
    const Rigid3 moved = proposed * (now.Inverse() * other.now);
    const double drift_m = kDriftShare * cv::norm(other.now.translation - now.translation);
    return cv::norm(moved.translation - other.proposed.translation) <
               kAgreement.position_m + drift_m &&
           AngleBetween(moved.rotation, other.proposed.rotation) < kAgreement.rotation_rad;
  }

  const ViewLink* link;
  int node;
  Rigid3 now;
  Rigid3 proposed;
};

// One pose of a piece relative to another, and the links that agree on it.
struct Placement {
  void Add(int node, int inliers) { votes[node] = std::max(votes[node], inliers); }

  // The votes of the nodes that clearly prefer this placement.
  int LeadOver(const Placement& other) const {
    int lead = 0;
    for (const auto& [node, inliers] : votes) {
      if (!other.votes.contains(node) || inliers >= kClearLead * other.votes.at(node)) {
        lead += inliers;
      }
    }
    return lead;
  }

  Proposal strongest;
  int support = 0;           // The inliers of all its links.
  std::map<int, int> votes;  // For each node of the moving piece, those of its best link.
};

class LoopCloser {
 public:
  LoopCloser(PoseGraph& graph, std::vector<ViewLink> links, const LoopOptions& options,
             const std::function<absl::Status()>& proceed)
      : graph_(graph), links_(std::move(links)), options_(options), proceed_(proceed) {}

  absl::StatusOr<LoopOutcome> Run() && {
    std::ranges::stable_sort(links_, {}, [](const ViewLink& link) { return link.motion.second; });
    for (int round = 0; round < kMostRounds; ++round) {
      const std::size_t before = outcome_.closed.size();
      RETURN_IF_ERROR(CloseWithinPieces());
      if (round == 0 || outcome_.closed.size() > before) RETURN_IF_ERROR(graph_.Optimize(proceed_));
      ASSIGN_OR_RETURN(const bool joined, JoinPieces());
      if (!joined) break;
    }
    return std::move(outcome_);
  }

 private:
  using Pieces = std::pair<int, int>;  // The one that would move, and the one that would stay.

  Pieces PiecesOf(int a, int b) const {
    const Pieces pieces(graph_.PieceOf(a), graph_.PieceOf(b));
    return graph_.MovesToJoin(pieces.first, pieces.second) ? pieces
                                                           : Pieces(pieces.second, pieces.first);
  }
  bool IsWithinAPiece(const ViewLink& link) const {
    return graph_.PieceOf(link.motion.first) == graph_.PieceOf(link.motion.second);
  }

  // The inliers of the proposal's link and of the neighbouring links that agree with it.
  // `proposals` are sorted by node.
  static int SupportOf(const Proposal& proposal, std::span<const Proposal> proposals) {
    int support = 0;
    for (auto other =
             std::ranges::lower_bound(proposals, proposal.node - kBesideNodes, {}, &Proposal::node);
         other != proposals.end() && other->node <= proposal.node + kBesideNodes; ++other) {
      if (proposal.AgreesWith(*other)) support += other->link->inliers;
    }
    return support;
  }

  // Whether a neighbouring link was already added. Both rest on the same points, so their errors
  // are not independent.
  bool IsRepeat(const ViewMotion& motion) const {
    const auto is_beside = [&](int a, int b) {
      return std::abs(a - b) <= kBesideNodes && graph_.view(a).pass == graph_.view(b).pass;
    };
    return std::any_of(taken_.lower_bound(motion.second - kBesideNodes),
                       taken_.upper_bound(motion.second + kBesideNodes), [&](const auto& ends) {
                         return is_beside(ends.first, motion.second) &&
                                is_beside(ends.second, motion.first);
                       });
  }

  // Links with many inliers and small gaps go first, since each that is added narrows the gate for
  // the rest.
  absl::Status CloseWithinPieces() {
    std::vector<Proposal> proposals;
    for (const ViewLink& link : links_) {
      if (IsWithinAPiece(link)) proposals.emplace_back(graph_, link, link.motion.second);
    }
    std::vector<std::pair<double, const Proposal*>> queue;
    for (const Proposal& proposal : proposals) {
      if (SupportOf(proposal, proposals) < options_.min_support) continue;
      queue.emplace_back(proposal.link->inliers / (1 + proposal.GapM()), &proposal);
    }
    std::ranges::stable_sort(queue, std::greater(), [](const auto& entry) { return entry.first; });
    for (const Proposal* proposal : queue | std::views::values) {
      RETURN_IF_ERROR(proceed_());
      const ViewMotion& motion = proposal->link->motion;
      if (IsRepeat(motion)) continue;
      if (!(graph_.SquaredGap(motion) < options_.gate)) continue;
      graph_.Add(motion);
      taken_.emplace(motion.second, motion.first);
      outcome_.closed.push_back({motion.first, motion.second, proposal->GapM()});
    }
    std::erase_if(links_, [this](const ViewLink& link) { return IsWithinAPiece(link); });
    return absl::OkStatus();
  }

  // Best supported first.
  static std::vector<Placement> GroupIntoPlacements(std::vector<Proposal> proposals) {
    std::ranges::stable_sort(proposals, std::greater(),
                             [](const Proposal& proposal) { return proposal.link->inliers; });
    std::vector<Placement> placements;
    for (const Proposal& proposal : proposals) {
      auto placement = std::ranges::find_if(
          placements, [&](const Placement& each) { return each.strongest.AgreesWith(proposal); });
      if (placement == placements.end()) placement = placements.insert(placement, {proposal});
      placement->support += proposal.link->inliers;
      placement->Add(proposal.node, proposal.link->inliers);
    }
    std::ranges::stable_sort(placements, std::greater(), &Placement::support);
    return placements;
  }

  // The placement that passes the gate and clearly beats every rival, if there is one.
  std::optional<Placement> ChoosePlacement(std::vector<Proposal> proposals) {
    std::vector<Placement> placements = GroupIntoPlacements(std::move(proposals));
    const Placement favourite = placements.front();
    if (favourite.support < options_.min_support) return std::nullopt;
    if (placements.size() > kMostPlacements) {
      placements.erase(placements.begin() + kMostPlacements, placements.end());
    }
    std::erase_if(placements, [&](const Placement& each) {
      return !(graph_.SquaredGap(each.strongest.link->motion) < options_.gate);
    });
    if (!placements.empty() && placements.front().support >= options_.min_support) {
      Placement best = placements.front();
      std::vector<const Placement*> rivals;
      for (const Placement& other : placements | std::views::drop(1)) {
        // A piece that has drifted fits in several ways, all of them true.
        if (graph_.SquaredGap(best.strongest.link->motion, other.strongest.link->motion) <
            options_.gate) {
          for (const auto& [node, inliers] : other.votes) best.Add(node, inliers);
        } else {
          rivals.push_back(&other);
        }
      }
      const auto is_beaten = [&](const Placement* rival) {
        return best.LeadOver(*rival) > kClearLead * rival->LeadOver(best);
      };
      if (std::ranges::all_of(rivals, is_beaten)) return best;
    }
    outcome_.ambiguous.insert(favourite.strongest.node);
    return std::nullopt;
  }

  // Returns whether any were joined.
  absl::StatusOr<bool> JoinPieces() {
    std::map<Pieces, std::vector<Proposal>> proposals;
    for (const ViewLink& link : links_) {
      const ViewMotion& motion = link.motion;
      const Pieces pieces = PiecesOf(motion.first, motion.second);
      proposals[pieces].emplace_back(
          graph_, link,
          graph_.PieceOf(motion.first) == pieces.first ? motion.first : motion.second);
    }
    std::vector<std::pair<Pieces, Placement>> chosen;
    for (auto& [pieces, between] : proposals) {
      RETURN_IF_ERROR(proceed_());
      if (auto best = ChoosePlacement(std::move(between))) {
        chosen.emplace_back(pieces, *std::move(best));
      }
    }
    std::ranges::stable_sort(chosen, std::greater(),
                             [](const auto& entry) { return entry.second.support; });
    // A piece moves once a round, and not after another has joined it. Its other links are then
    // weighed afresh, with all that the larger piece knows.
    std::set<int> moved;
    std::set<int> grown;
    for (const auto& [pieces, placement] : chosen) {
      const auto [moving, staying] = pieces;
      if (moved.contains(moving) || moved.contains(staying) || grown.contains(moving)) continue;
      moved.insert(moving);
      grown.insert(staying);
      const ViewMotion& motion = placement.strongest.link->motion;
      graph_.Add(motion);
      outcome_.closed.push_back({motion.first, motion.second});
    }
    return !moved.empty();
  }

  PoseGraph& graph_;
  std::vector<ViewLink> links_;  // Those not yet decided, in order of their second node.
  const LoopOptions& options_;
  const std::function<absl::Status()>& proceed_;
  std::multimap<int, int> taken_;  // The second and first node of each loop that was closed.
  LoopOutcome outcome_;
};

}  // namespace

absl::StatusOr<LoopOutcome> CloseLoops(PoseGraph& graph, std::vector<ViewLink> links,
                                       const LoopOptions& options,
                                       const std::function<absl::Status()>& proceed) {
  return LoopCloser(graph, std::move(links), options, proceed).Run();
}

}  // namespace wayfix
