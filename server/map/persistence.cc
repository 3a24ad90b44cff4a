#include "server/map/persistence.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace wayfix {
namespace {

// Posters, stock and furniture last for months.
constexpr double kHalfLifeS = 180 * 24 * 3600;
constexpr double kStayingShare = 0.9;
// A visit may miss a landmark in plain view, because of a person in front of it, glare or blur.
constexpr double kMissedShare = 0.2;

}  // namespace

Persistence Persistence::AfterMisses(int misses, Timestamp last_seen_time) {
  Persistence persistence;
  for (int i = 0; i < misses; ++i) persistence.Miss({});
  persistence.last_seen_time = last_seen_time;
  return persistence;
}

double Persistence::LogProbabilityAt(Timestamp now) const {
  // In doubles, since the difference of two stored times may overflow.
  using Duration = std::chrono::duration<double>;
  const Duration elapsed = Duration(now) - Duration(std::max(last_seen_time, last_missed_time));
  return log_probability - std::numbers::ln2 * std::max(0.0, elapsed.count()) / kHalfLifeS;
}

void Persistence::See(Timestamp now) {
  log_probability = 0;
  last_seen_time = now;
  last_missed_time = {};
}

void Persistence::Miss(Timestamp now) {
  const double log_prior = LogProbabilityAt(now) + std::log(kStayingShare);
  log_probability =
      log_prior + std::log(kMissedShare) - std::log1p(-std::exp(log_prior) * (1 - kMissedShare));
  last_missed_time = now;
}

}  // namespace wayfix
