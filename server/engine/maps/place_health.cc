#include "server/engine/maps/place_health.h"

#include <algorithm>

#include "server/engine/clock.h"

namespace wayfix {
namespace {

constexpr int kEnoughFrames = 10;
constexpr int kRecentFrames = 50;  // Older ones fade.
// The stored time at which a view last helped may lag by this much, which spares most commits.
constexpr std::chrono::hours kHelpedLag{1};

ViewId NewestViewOf(PlaceId place, const MapState& map) {
  const auto found = map.newest_trained_view.find(place);
  return found == map.newest_trained_view.end() ? ViewId{} : found->second;
}

std::map<PlaceId, double> SharesOf(const HealthRecord& record, const MapState& map) {
  std::map<PlaceId, double> shares;
  for (const auto& [place, tally] : record.places) {
    if (map.model && tally.frames >= kEnoughFrames && map.topology->Find(place) &&
        tally.newest_view == NewestViewOf(place, map)) {
      shares[place] = tally.share;
    }
  }
  return shares;
}

std::set<PlaceId> StalePlaces(const HealthRecord& record, const MapState& map) {
  std::set<PlaceId> stale;
  for (const auto& [place, share] : SharesOf(record, map)) {
    if (share < PlaceHealth::kLowShare) stale.insert(place);
  }
  return stale;
}

bool LagsInHelpedViews(const HealthRecord& stored, const HealthRecord& record) {
  return std::ranges::any_of(record.helped, [&](const auto& entry) {
    const auto found = stored.helped.find(entry.first);
    return found == stored.helped.end() || entry.second - found->second > kHelpedLag;
  });
}

// The later entry wins.
void Merge(const HealthRecord& other, const MapState& map, HealthRecord& record) {
  for (const auto& [place, tally] : other.places) {
    if (tally.time > record.places[place].time) record.places[place] = tally;
  }
  for (const auto& [view, time] : other.helped) {
    record.helped[view] = std::max(record.helped[view], time);
  }
  std::erase_if(record.places, [&](const auto& entry) { return !map.topology->Find(entry.first); });
  std::erase_if(record.helped,
                [&](const auto& entry) { return !map.refreshed.contains(entry.first); });
}

}  // namespace

PlaceHealth::PlaceHealth(const RecordReader& records, MapId id) {
  ChangeSet unused(id);
  record_ = ReadHealth(records, unused).value_or(HealthRecord{});  // Or else Sync will bring it.
}

void PlaceHealth::Count(const FrameAnswer& answer, const MapState& map) {
  if (!map.model || !answer.shows_something_new) return;
  const PlaceAnswer& found = answer.place;
  const std::lock_guard lock(mutex_);
  // A fix with a pose names the nearest view, which need not be the one that matched.
  if (found.status == FrameStatus::kLocalized && !found.similar_views.empty() &&
      map.refreshed.contains(found.similar_views.front())) {
    record_.helped[found.similar_views.front()] = UnixNow();
  }

  const Place* place = map.topology->Find(answer.witnessed_place);
  // A place that has no views has none that could have stopped matching.
  if (place == nullptr || !NewestViewOf(place->id, map)) return;
  // Sight often names the room ahead a little before the robot is in it.
  const auto is_near = [&](PlaceId id) {
    return id == place->id || std::ranges::count(place->neighbours, id) > 0;
  };
  // A fix far from the place says that the witness is wrong, and nothing of the place.
  if (found.place && !is_near(found.place)) return;
  // A place's views match no worse for having a twin.
  const bool matched =
      is_near(found.place) || (found.status == FrameStatus::kAmbiguous &&
                               std::ranges::any_of(found.candidates, is_near, &Candidate::place));
  HealthRecord::Tally& tally = record_.places[place->id];
  if (const ViewId newest = NewestViewOf(place->id, map); tally.newest_view != newest) {
    tally = {newest};
  }
  tally.frames = std::min(tally.frames + 1, kRecentFrames);
  tally.share += ((matched ? 1 : 0) - tally.share) / tally.frames;
  tally.time = UnixNow();
}

std::map<PlaceId, double> PlaceHealth::RecentMatchShares(const MapState& map) const {
  const std::lock_guard lock(mutex_);
  return SharesOf(record_, map);
}

Timestamp PlaceHealth::LastHelped(ViewId view) const {
  const std::lock_guard lock(mutex_);
  return record_.helped.contains(view) ? record_.helped.at(view) : Timestamp{};
}

bool PlaceHealth::HasNews(const MapState& map) const {
  const std::lock_guard lock(mutex_);
  return StalePlaces(record_, map) != stored_stale_;
}

absl::Status PlaceHealth::Sync(Store store, MapId id, const MapState& map) {
  ChangeSet change(id);
  ASSIGN_OR_RETURN(const HealthRecord stored, ReadHealth(store.records(), change));
  std::unique_lock lock(mutex_);
  Merge(stored, map, record_);
  const std::set<PlaceId> stale = StalePlaces(record_, map);
  const bool differs = stale != StalePlaces(stored, map) || LagsInHelpedViews(stored, record_);
  if (differs) PutHealth(record_, change);
  lock.unlock();
  if (differs) RETURN_IF_ERROR(store.log.CommitAndWait(std::move(change)));
  lock.lock();
  stored_stale_ = stale;
  return absl::OkStatus();
}

}  // namespace wayfix
