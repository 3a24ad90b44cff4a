#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include "server/pipeline/frame_answer.h"
#include "server/pipeline/map_snapshot.h"

namespace wayfix {

// How often the model finds a place when something else shows that the camera is there. Counted in
// memory, afresh for each model. Thread-safe.
class PlaceHealth {
 public:
  // Below this share, a place's views have stopped matching.
  static constexpr double kLowShare = 0.3;

  void Count(const FrameAnswer& answer, const MapSnapshot& map);

  // Only for places with enough frames to judge by.
  std::map<PlaceId, double> RecentMatchShares(const MapSnapshot& map) const;

 private:
  struct Tally {
    int frames = 0;
    double share = 0;
  };

  mutable std::mutex mutex_;
  std::uint64_t model_version_ = 0;
  std::map<PlaceId, Tally> tallies_;
};

}  // namespace wayfix
