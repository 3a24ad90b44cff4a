#include "server/engine/maps/place_health.h"

#include <algorithm>

namespace wayfix {
namespace {

constexpr int kEnoughFrames = 10;
constexpr int kRecentFrames = 50;  // Older ones fade.

}  // namespace

void PlaceHealth::Count(const FrameAnswer& answer, const MapSnapshot& map) {
  const Place* place = map.topology->Find(answer.witnessed_place);
  if (place == nullptr || !map.model || !answer.shows_something_new) return;
  // Sight often names the room ahead a little before the robot is in it.
  const bool matched = answer.place.place == place->id ||
                       std::ranges::count(place->neighbours, answer.place.place) > 0;

  const std::lock_guard lock(mutex_);
  if (model_version_ != map.model->version()) tallies_.clear();
  model_version_ = map.model->version();
  Tally& tally = tallies_[place->id];
  tally.frames = std::min(tally.frames + 1, kRecentFrames);
  tally.share += ((matched ? 1 : 0) - tally.share) / tally.frames;
}

std::map<PlaceId, double> PlaceHealth::RecentMatchShares(const MapSnapshot& map) const {
  const std::lock_guard lock(mutex_);
  if (!map.model || model_version_ != map.model->version()) return {};
  std::map<PlaceId, double> shares;
  for (const auto& [place, tally] : tallies_) {
    if (tally.frames >= kEnoughFrames && map.topology->Find(place)) shares[place] = tally.share;
  }
  return shares;
}

}  // namespace wayfix
