// Reading landmarks from a map's records, and writing changes to them.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "server/map/shard.h"
#include "server/store/change_set.h"

namespace wayfix {

// A landmark that is no longer in the map.
struct RetiredLandmark {
  LandmarkId id;
  LandmarkId merged_into;  // None if it was forgotten or deleted.
  Timestamp time{};
};

// These give landmarks without their looks.
absl::StatusOr<std::optional<Landmark>> ReadLandmark(const RecordReader& records, MapId map,
                                                     PlaceId place, LandmarkId id);
absl::StatusOr<std::optional<Landmark>> FindLandmark(const RecordReader& records, MapId map,
                                                     LandmarkId id);
// By place and id, in one shard or in all, until `visit` returns false.
absl::Status ScanLandmarks(const RecordReader& records, MapId map, std::optional<PlaceId> place,
                           const std::function<bool(Landmark)>& visit,
                           std::pair<PlaceId, LandmarkId> from = {});
// By id. `records` is a snapshot.
absl::StatusOr<std::vector<Landmark>> ReadNamedLandmarks(const RecordReader& records, MapId map);

absl::StatusOr<std::shared_ptr<const Looks>> ReadLooks(const RecordReader& records, MapId map,
                                                       LandmarkId id);
absl::StatusOr<Thumbnail> ReadThumbnail(const RecordReader& records, MapId map, LandmarkId id);

// `records` is a snapshot.
absl::StatusOr<Shard> LoadShard(const RecordReader& records, MapId map, PlaceId place);
absl::StatusOr<std::map<PlaceId, std::uint64_t>> CountLandmarks(const RecordReader& records,
                                                                MapId map);

absl::StatusOr<std::optional<RetiredLandmark>> FindRetired(const RecordReader& records, MapId map,
                                                           LandmarkId id);
absl::Status ScanRetired(const RecordReader& records, MapId map,
                         const std::function<bool(const RetiredLandmark&)>& visit,
                         LandmarkId from = {});

// Adds the reads and writes of `changes`. `now` dates the retirements.
absl::Status WriteLandmarkChanges(const RecordReader& records, const LandmarkChanges& changes,
                                  Timestamp now, ChangeSet& change);

// Sets aside `count` ids that no other server will use, and returns the first.
absl::StatusOr<LandmarkId> ReserveLandmarkIds(const RecordReader& records, std::uint64_t count,
                                              ChangeSet& change);

}  // namespace wayfix
