#include "server/engine/edits/landmark_edits.h"

#include <utility>

#include "server/engine/clock.h"
#include "server/engine/edits/edit_commit.h"
#include "server/store/landmark_records.h"

namespace wayfix {
namespace {

bool Matches(const LandmarkFilter& filter, const Landmark& landmark) {
  return (!filter.place || landmark.place == *filter.place) &&
         (!filter.added_by || landmark.added_by == *filter.added_by) &&
         (!filter.added_since || landmark.added_time >= *filter.added_since) &&
         (!filter.added_until || landmark.added_time < *filter.added_until);
}

// Giving a position to another robot's landmark is an addition too.
bool PositionMatches(const LandmarkFilter& filter, const Landmark& landmark) {
  if (!landmark.surveyor || (!filter.added_by && !filter.added_since)) return false;
  return Matches(filter, {.place = landmark.place,
                          .added_by = landmark.surveyor->robot,
                          .added_time = landmark.surveyor->time});
}

absl::StatusOr<LandmarkChanges> Retire(const RecordReader& records, MapId map,
                                       const LandmarkFilter& filter) {
  LandmarkChanges changes;
  const auto consider = [&](Landmark landmark) {
    if (Matches(filter, landmark) && !(landmark.named() && filter.ids.empty())) {
      changes.retirements.push_back({std::move(landmark)});
    } else if (PositionMatches(filter, landmark)) {
      changes.updates.push_back({.before = std::move(landmark)});
    }
    return true;
  };
  if (filter.ids.empty()) RETURN_IF_ERROR(ScanLandmarks(records, map, filter.place, consider));
  for (const LandmarkId id : filter.ids) {
    ASSIGN_OR_RETURN(std::optional<Landmark> landmark, FindLandmark(records, map, id));
    if (!landmark) return NotFound("the map has no landmark {}", id.value);
    consider(*std::move(landmark));
  }
  for (auto& [before, after] : changes.updates) {
    ASSIGN_OR_RETURN(before.looks, ReadLooks(records, map, before.id));
    after = WithoutPosition(before);
  }
  return changes;
}

}  // namespace

absl::StatusOr<std::uint64_t> DeleteLandmarks(OpenMap& map, const LandmarkFilter& filter) {
  if (filter.ids.empty() && !filter.place && !filter.added_by && !filter.added_since) {
    return InvalidArgument("say which landmarks to delete: by id, place, robot or time");
  }
  std::uint64_t count = 0;
  RETURN_IF_ERROR(CommitEdit(map, [&](const RecordReader& records, ChangeSet& change) {
    ASSIGN_OR_RETURN(const LandmarkChanges changes, Retire(records, map.id(), filter));
    count = changes.retirements.size();
    RETURN_IF_ERROR(WriteLandmarkChanges(records, changes, UnixNow(), change));
    change.MarkAsRemoval();
    return absl::OkStatus();
  }));
  return count;
}

absl::Status DropForgottenIds(OpenMap& map, Timestamp time) {
  return map.store().log.CommitWithRetries(map.id(), [&](ChangeSet& change) {
    return ScanRetired(map.store().records(), map.id(), [&](const RetiredLandmark& retired) {
      if (!retired.merged_into && retired.time < time) {
        change.Delete(Key(map.id(), Kind::kRetired, retired.id));
      }
      return true;
    });
  });
}

}  // namespace wayfix
