#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "server/engine/clock.h"
#include "server/refresh/view_selector.h"

namespace wayfix {

// The views that streams have offered to a map, in memory until its next training. Thread-safe.
class RefreshInbox {
 public:
  struct Offer {
    OfferedView offered;
    std::string robot;
    Timestamp time;                    // On the server's clock.
    std::uint64_t poses_revision = 0;  // Of the layout whose frame its pose is in.
  };

  void Add(Offer offer);
  std::vector<Offer> Take();

  // Whether offers have stopped coming, have waited long enough, or take up much memory.
  bool IsRipe() const;

 private:
  mutable std::mutex mutex_;
  std::vector<Offer> offers_;
  std::size_t bytes_ = 0;
  SteadyClock::time_point first_;
  SteadyClock::time_point last_;
};

}  // namespace wayfix
