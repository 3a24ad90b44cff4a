#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "common/byte_budget.h"

namespace wayfix {

// Where a connection's meter and its calls meet. They know each other only by gRPC's name for the
// peer. Thread-safe.
class Arrivals {
 public:
  // Keeps a message's reservation for the call that will read it, or until the meter lets go of it.
  using Parked = std::shared_ptr<Reservation>;

  Parked Park(const std::string& peer, std::size_t length, Reservation reservation) {
    Parked parked = std::make_shared<Reservation>(std::move(reservation));
    const std::lock_guard lock(mutex_);
    std::erase_if(parked_, [](const auto& entry) { return entry.second.expired(); });
    parked_.emplace(std::pair(peer, length), parked);
    return parked;
  }

  // Null for a message too short to have needed a reservation. Reservations of one length are
  // interchangeable.
  Reservation Claim(const std::string& peer, std::size_t length) {
    Parked parked;
    const std::lock_guard lock(mutex_);
    auto [entry, end] = parked_.equal_range({peer, length});
    for (; entry != end && !parked; entry = parked_.erase(entry)) parked = entry->second.lock();
    return parked ? std::move(*parked) : nullptr;
  }

  // The meter counts the long messages that wait for room or are on their way. It times those
  // itself, so that a client is not taken for idle while the server holds it back.
  void CountUnderWay(const std::string& peer, int change) {
    const std::lock_guard lock(mutex_);
    under_way_[peer] += change;
    if (under_way_[peer] == 0) under_way_.erase(peer);
  }

  bool HasUnderWay(const std::string& peer) const {
    const std::lock_guard lock(mutex_);
    return under_way_.contains(peer);
  }

 private:
  mutable std::mutex mutex_;
  std::multimap<std::pair<std::string, std::size_t>, std::weak_ptr<Reservation>> parked_;
  std::map<std::string, int> under_way_;
};

}  // namespace wayfix
