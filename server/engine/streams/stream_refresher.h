#pragma once

#include <cstdint>
#include <map>

#include "common/byte_budget.h"
#include "server/engine/limits.h"
#include "server/engine/maps/open_map.h"
#include "server/engine/streams/frame_result.h"
#include "server/pipeline/pipeline.h"
#include "server/refresh/focal_check.h"
#include "server/refresh/view_selector.h"

namespace wayfix {

// Offers a refreshing stream's frames to its map. It never waits, so workers may call it.
class StreamRefresher {
 public:
  struct Turn {
    OpenMap& map;
    const MapState& state;  // As the frame saw it.
    const Ticket& ticket;
    const std::string& robot;
    const SentFrame& sent;
    const Perception& seen;
    const Conclusion& conclusion;
    ByteBudget& budget;
  };

  explicit StreamRefresher(const Limits& limits) : max_views_(limits.views) {}

  Refreshing Consider(const Turn& turn);

 private:
  // Also says in `reason` what speaks against the camera.
  RefreshCues MeasureCues(const Turn& turn, const PlaceObservation& observation,
                          std::string& reason);

  std::size_t max_views_;
  // What is held back belongs to one map, in one frame.
  MapId map_;
  std::uint64_t poses_revision_ = 0;
  ViewSelector selector_;
  // By camera.
  std::map<int, FocalCheck> focal_checks_;
  std::map<int, bool> depth_fits_;  // At its last pose.
};

}  // namespace wayfix
