#include "server/landmark/upkeep/draft.h"

#include <algorithm>
#include <utility>

namespace wayfix {

Landmark& Draft::Edit(const Landmark& stored) {
  if (!IsEdited(stored.id)) updates_[stored.id] = {.before = stored, .after = stored};
  return updates_[stored.id].after;
}

void Draft::Retire(const Landmark& stored, ForgottenLandmark::Reason reason,
                   LandmarkId merged_into) {
  updates_.erase(stored.id);
  changes_.retirements.push_back({stored, merged_into});
  forgotten_.push_back({stored.id, stored.place, reason, merged_into});
}

void Draft::Add(Landmark landmark, Thumbnail thumbnail) {
  changes_.additions.push_back({std::move(landmark), std::move(thumbnail)});
}

void Draft::DependOn(const Shard& shard) {
  if (std::ranges::count(changes_.shards_read, shard.place, &LandmarkChanges::ShardRead::place) ==
      0) {
    changes_.shards_read.push_back({shard.place, shard.version});
  }
}

const Landmark& Draft::Latest(const Landmark& stored) const {
  const auto found = updates_.find(stored.id);
  return found == updates_.end() ? stored : found->second.after;
}

bool Draft::IsRetired(LandmarkId id) const {
  return std::ranges::count(forgotten_, id, &ForgottenLandmark::id) > 0;
}

int Draft::SizeOf(const Shard& shard) const {
  const auto here = [&](const Landmark& landmark) { return landmark.place == shard.place ? 1 : 0; };
  int size = static_cast<int>(shard.landmarks.size());
  for (const auto& addition : changes_.additions) size += here(addition.landmark);
  for (const auto& retirement : changes_.retirements) size -= here(retirement.landmark);
  for (const auto& [id, update] : updates_) size += here(update.after) - here(update.before);
  return size;
}

LandmarkChanges Draft::Finish() && {
  for (auto& [id, update] : updates_) changes_.updates.push_back(std::move(update));
  return std::move(changes_);
}

}  // namespace wayfix
