#pragma once

#include "common/frame.h"

namespace wayfix {

// The probability p that a landmark is still where it was: a persistence filter (Rosen, Mason and
// Leonard 2016) with one observation for each separate visit. After t seconds,
//
//   prediction   p <- p 2^(-t / half-life)
//   a miss       p <- s p m / (s p m + 1 - s p)
//   a sighting   p <- 1
//
// where s is the share of things that stay from one visit to the next, and m the share of visits
// that miss a thing which is there. Geometry has verified a sighting, so it leaves no doubt.
struct Persistence {
  double log_probability = 0;  // At the later of the two times.
  Timestamp last_seen_time{};  // Unix time, like the next.
  Timestamp last_missed_time{};

  // The persistence of a landmark that was missed on this many visits, with no time between them.
  static Persistence AfterMisses(int misses, Timestamp last_seen_time = {});

  double LogProbabilityAt(Timestamp now) const;

  void See(Timestamp now);
  void Miss(Timestamp now);
};

}  // namespace wayfix
