// Which of a stream's several maps the robot is in. docs/tracking.md gives its equations.
#pragma once

#include <map>
#include <optional>
#include <vector>

namespace wayfix {

// A copyable value. Maps are numbered from 0, in the stream's order. The likeliest is the leader.
class MapBelief {
 public:
  // Starts with all maps equally likely.
  explicit MapBelief(std::size_t maps);

  // The robot says that it is in `map`. That is a prior, which pictures can overturn.
  void Tell(int map);
  // The robot has a fix in the leader. If it is `tracked`, that map becomes the prior.
  void Found(bool tracked);
  // The robot is not where it was, and may be in any map. A prior from Tell is kept until Found,
  // since the robot may have some way to go from the lift.
  void Lost();

  // The maps besides the leader that the next frame should be compared with. Just after Lost, that
  // is all of them. Otherwise it is those that are still likely, and one of the rest in turn.
  std::vector<int> NextRivals();

  // Takes how well a frame fits some of the maps, in units of alignment score.
  void Absorb(const std::map<int, float>& fits);

  // The likeliest map. A tie does not change it.
  int leader() const { return leader_; }
  double probability(int map) const { return probabilities_[map]; }
  // Whether a map is not the leader, but still likely.
  bool Contends(int map) const;

 private:
  void Weigh();

  // For each map, a running mean of its distance from the best fit.
  std::vector<double> shortfalls_;
  std::vector<double> probabilities_;
  int leader_ = 0;
  std::optional<int> prior_map_;
  bool told_ = false;
  bool lost_ = false;
  unsigned turn_ = 0;
};

}  // namespace wayfix
