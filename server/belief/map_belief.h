// Which of a stream's several maps the robot is in. docs/tracking.md gives its equations.
#pragma once

#include <map>
#include <optional>
#include <vector>

namespace wayfix {

// A value. Maps are numbered from 0, in the stream's order.
class MapBelief {
 public:
  // Knows nothing.
  explicit MapBelief(std::size_t maps);

  // The robot says that it is in `map`. That is a prior, which pictures can overturn.
  void Tell(int map);
  // The robot has a fix in the leader. If it is `tracked`, that map becomes the prior.
  void Found(bool tracked);
  // The robot is not where it was, and may be in any map. That is ignored between Tell and Found,
  // since it may have a way to go from the lift.
  void Lost();

  // The maps that a frame should be compared with, the leader aside: all if the robot was just
  // Lost, and otherwise those that contend and in turn one that does not.
  std::vector<int> NextRivals();

  // Takes how well a frame fits some of the maps, in units of alignment score.
  void Absorb(const std::map<int, float>& fits);

  // The likeliest. A tie leaves it as it was.
  int leader() const { return leader_; }
  double probability(int map) const { return probabilities_[map]; }
  // Whether a map is not the leader, but still likely.
  bool Contends(int map) const;

 private:
  void Weigh();

  std::vector<double> shortfalls_;  // A running mean, from the best fit of each frame.
  std::vector<double> probabilities_;
  int leader_ = 0;
  std::optional<int> prior_map_;
  bool told_ = false;
  bool lost_ = false;
  unsigned turn_ = 0;
};

}  // namespace wayfix
