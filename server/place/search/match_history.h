// What a camera's last few pictures matched. A chance resemblance lasts from one picture to the
// next, so it must not be counted again each time. But only a camera that is really on the map
// moves along a pass as its pictures change.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "server/place/search/place_cues.h"

namespace wayfix {

// A copyable value, which starts empty.
class MatchHistory {
 public:
  bool empty() const { return leaders_.empty(); }

  // Fills in these cues of a new picture:
  //   kAdvance     the share of recent pictures whose best stations differ and lead up to this one
  //   kStale       the share whose best station was this one, or one beside it
  //   kLeadTrail   a running mean of kLead, scaled to 0..1, along the best path that ends beside it
  //   kScoreTrail  the same for the score above the usual chance
  void AddCues(std::span<Comparison> comparisons) const;

  // Returns the history with the picture that gave these comparisons added.
  MatchHistory Then(std::span<const Comparison> comparisons) const;

 private:
  struct Trail {
    float lead = 0;
    float score = 0;
  };

  Trail TrailTo(int station) const;

  std::map<int, Trail> trails_;  // Keyed by the stations that the last picture was compared with.
  std::vector<int> leaders_;     // The station of each picture's best score, the latest first.
};

}  // namespace wayfix
