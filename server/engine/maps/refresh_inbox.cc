#include "server/engine/maps/refresh_inbox.h"

#include <utility>

namespace wayfix {

void RefreshInbox::Add(Offer offer) {
  const std::lock_guard lock(mutex_);
  last_ = SteadyClock::now();
  if (offers_.empty()) first_ = last_;
  bytes_ += offer.offered.pixels.jpeg.size() + offer.offered.pixels.depth_png.size();
  offers_.push_back(std::move(offer));
}

std::vector<RefreshInbox::Offer> RefreshInbox::Take() {
  const std::lock_guard lock(mutex_);
  bytes_ = 0;
  return std::exchange(offers_, {});
}

bool RefreshInbox::IsRipe() const {
  constexpr std::chrono::seconds kQuiet{5};
  constexpr std::chrono::seconds kLongestWait{60};
  constexpr std::size_t kEnoughBytes = 48 << 20;  // A quarter of the budget for offered views.
  const std::lock_guard lock(mutex_);
  const SteadyClock::time_point now = SteadyClock::now();
  return !offers_.empty() &&
         (now - last_ >= kQuiet || now - first_ >= kLongestWait || bytes_ >= kEnoughBytes);
}

}  // namespace wayfix
