#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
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

  // Counts a call that has shown a valid token, for as long as the result lives.
  std::shared_ptr<void> CountCall(const std::string& peer, Pacing pacing) {
    ChangeCalls(peer, pacing, 1);
    return {nullptr, [this, peer, pacing](void*) { ChangeCalls(peer, pacing, -1); }};
  }

  // Live if any of the peer's counted calls is, and empty if it has none.
  std::optional<Pacing> PacingOf(const std::string& peer) const {
    const std::lock_guard lock(mutex_);
    const auto found = calls_.find(peer);
    if (found == calls_.end()) return std::nullopt;
    return found->second[static_cast<int>(Pacing::kLive)] > 0 ? Pacing::kLive : Pacing::kBatch;
  }

 private:
  using Calls = std::array<int, 2>;  // By Pacing.

  void ChangeCalls(const std::string& peer, Pacing pacing, int change) {
    const std::lock_guard lock(mutex_);
    Calls& calls = calls_[peer];
    calls[static_cast<int>(pacing)] += change;
    if (calls == Calls{}) calls_.erase(peer);
  }

  mutable std::mutex mutex_;
  std::multimap<std::pair<std::string, std::size_t>, std::weak_ptr<Reservation>> parked_;
  std::map<std::string, int> under_way_;
  std::map<std::string, Calls> calls_;
};

}  // namespace wayfix
