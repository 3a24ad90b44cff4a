#include "server/mapping/tracks.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace wayfix {
namespace {

// Bounds the cost of a join where a robot stood still.
constexpr int kMaxTrackViews = 256;

// Disjoint sets of keypoints. Each set is also a ring, so that its members can be listed.
class KeypointSets {
 public:
  explicit KeypointSets(std::span<const int> keypoints_in_view) : marks_(keypoints_in_view.size()) {
    for (int view = 0; view < std::ssize(keypoints_in_view); ++view) {
      starts_.push_back(static_cast<int>(nodes_.size()));
      for (int k = 0; k < keypoints_in_view[view]; ++k) {
        const int node = static_cast<int>(nodes_.size());
        nodes_.push_back({.view = view, .root = node, .next = node});
      }
    }
  }

  int NodeOf(int view, int keypoint) const { return starts_[view] + keypoint; }

  void Join(int a, int b) {
    int large = nodes_[a].root;
    int small = nodes_[b].root;
    if (nodes_[large].size < nodes_[small].size) std::swap(large, small);
    const int size = nodes_[large].size + nodes_[small].size;
    if (large == small || size > kMaxTrackViews || ShareAView(large, small)) return;
    ForEachMember(small, [&](int node) { nodes_[node].root = large; });
    nodes_[large].size = size;
    std::swap(nodes_[large].next, nodes_[small].next);
  }

  std::vector<PointTrack> Tracks() const {
    std::vector<PointTrack> tracks;
    for (int root = 0; root < std::ssize(nodes_); ++root) {
      if (nodes_[root].root != root || nodes_[root].size < 2) continue;
      PointTrack& track = tracks.emplace_back();
      track.reserve(nodes_[root].size);
      ForEachMember(root, [&](int node) {
        track.push_back({.view = nodes_[node].view, .keypoint = node - starts_[nodes_[node].view]});
      });
      std::ranges::sort(track, {}, &Observation::view);
    }
    return tracks;
  }

 private:
  struct Node {
    int view = 0;
    int root = 0;
    int next = 0;
    int size = 1;  // Of the set, at its root.
  };

  void ForEachMember(int root, const auto& visit) const {
    for (int k = 0, node = root; k < nodes_[root].size; ++k, node = nodes_[node].next) visit(node);
  }

  bool ShareAView(int a, int b) {
    ++mark_;
    ForEachMember(a, [&](int node) { marks_[nodes_[node].view] = mark_; });
    bool shared = false;
    ForEachMember(b, [&](int node) { shared = shared || marks_[nodes_[node].view] == mark_; });
    return shared;
  }

  std::vector<int> starts_;
  std::vector<Node> nodes_;
  std::vector<std::uint64_t> marks_;  // By view.
  std::uint64_t mark_ = 0;
};

}  // namespace

std::vector<PointTrack> JoinTracks(int view_count, std::span<const MatchedPair> pairs) {
  std::vector<int> keypoints_in_view(view_count);
  for (const auto& [first, second, matches] : pairs) {
    for (const KeypointMatch& match : matches) {
      keypoints_in_view[first] = std::max(keypoints_in_view[first], match.first + 1);
      keypoints_in_view[second] = std::max(keypoints_in_view[second], match.second + 1);
    }
  }
  KeypointSets sets(keypoints_in_view);
  for (const auto& [first, second, matches] : pairs) {
    for (const KeypointMatch& match : matches) {
      sets.Join(sets.NodeOf(first, match.first), sets.NodeOf(second, match.second));
    }
  }
  return sets.Tracks();
}

}  // namespace wayfix
