#include "server/store/landmark_records.h"

#include <utility>

#include "server/store/codec.h"
#include "server/store/landmark_codec.h"

namespace wayfix {
namespace {

template <typename T>
absl::StatusOr<T> NameDamage(std::string_view key, absl::StatusOr<T> decoded) {
  if (!decoded.ok()) return Damaged(key, MessageOf(decoded.status()));
  return decoded;
}

absl::StatusOr<Landmark> ParseLandmark(std::string_view key, Version version,
                                       std::string_view value) {
  ASSIGN_OR_RETURN(Landmark landmark, NameDamage(key, DecodeLandmark(value)));
  const ParsedKey parsed(key);
  landmark.place = parsed.id<PlaceId>();
  landmark.id = parsed.id<LandmarkId>(1);
  landmark.version = version;
  return landmark;
}

RetiredLandmark ToRetired(std::string_view key, const storage::Retired& stored) {
  return {ParsedKey(key).id<LandmarkId>(), {stored.merged_into()}, Timestamp(stored.time_ns())};
}

// Writes landmarks, and counts how many each shard gains or loses.
class LandmarkWriter {
 public:
  explicit LandmarkWriter(ChangeSet& change) : change_(change), map_(change.map) {}

  void Add(const LandmarkChanges::Addition& addition) {
    const Landmark& landmark = addition.landmark;
    Enter(landmark);
    change_.Put(Key(map_, Kind::kLooks, landmark.id), EncodeLooks(*landmark.looks));
    change_.Put(Key(map_, Kind::kThumbnail, landmark.id), EncodeThumbnail(addition.thumbnail));
    if (landmark.named()) change_.Put(NamedKey(landmark));
  }

  void Update(const Landmark& before, const Landmark& after) {
    change_.Expect(KeyOf(before), before.version);
    if (after.place == before.place) {
      change_.Put(KeyOf(after), EncodeLandmark(after));
    } else {
      Leave(before);
      Enter(after);
    }
    if (after.looks != before.looks) {
      change_.Put(Key(map_, Kind::kLooks, after.id), EncodeLooks(*after.looks));
    }
    if (after.named() && !before.named()) change_.Put(NamedKey(after));
    if (before.named() && !after.named()) change_.Delete(NamedKey(after));
  }

  void Retire(const LandmarkChanges::Retirement& retirement, Timestamp now) {
    const Landmark& landmark = retirement.landmark;
    change_.Expect(KeyOf(landmark), landmark.version);
    Leave(landmark);
    for (const Kind kind : {Kind::kLooks, Kind::kThumbnail, Kind::kHome}) {
      change_.Delete(Key(map_, kind, landmark.id));
    }
    if (landmark.named()) change_.Delete(NamedKey(landmark));
    storage::Retired retired;
    retired.set_merged_into(retirement.merged_into.value);
    retired.set_time_ns(now.count());
    change_.Put(Key(map_, Kind::kRetired, landmark.id), retired.SerializeAsString());
  }

  absl::Status WriteCounts(const RecordReader& records) {
    for (const auto& [place, gain] : gains_) {
      const std::string key = Key(map_, Kind::kShard, place);
      ASSIGN_OR_RETURN(const Record header, change_.ReadAndExpect(records, key));
      ASSIGN_OR_RETURN(const std::uint64_t count, ParseNumber(key, header.value));
      change_.Put(key, SerializeNumber(count + gain));
    }
    return absl::OkStatus();
  }

 private:
  std::string KeyOf(const Landmark& landmark) const {
    return Key(map_, Kind::kLandmark, landmark.place, landmark.id);
  }

  std::string NamedKey(const Landmark& landmark) const {
    return Key(map_, Kind::kNamed, landmark.id);
  }

  void Enter(const Landmark& landmark) {
    change_.Put(KeyOf(landmark), EncodeLandmark(landmark));
    change_.Put(Key(map_, Kind::kHome, landmark.id), SerializeNumber(landmark.place.value));
    ++gains_[landmark.place];
  }

  void Leave(const Landmark& landmark) {
    change_.Delete(KeyOf(landmark));
    --gains_[landmark.place];
  }

  ChangeSet& change_;
  MapId map_;
  std::map<PlaceId, std::int64_t> gains_;
};

}  // namespace

absl::StatusOr<std::optional<Landmark>> ReadLandmark(const RecordReader& records, MapId map,
                                                     PlaceId place, LandmarkId id) {
  const std::string key = Key(map, Kind::kLandmark, place, id);
  ASSIGN_OR_RETURN(const Record record, records.Get(key));
  if (record.version == 0) return std::nullopt;
  return ParseLandmark(key, record.version, record.value);
}

absl::StatusOr<std::optional<Landmark>> FindLandmark(const RecordReader& records, MapId map,
                                                     LandmarkId id) {
  const std::string key = Key(map, Kind::kHome, id);
  ASSIGN_OR_RETURN(const Record home, records.Get(key));
  if (home.version == 0) return std::nullopt;
  ASSIGN_OR_RETURN(const std::uint64_t place, ParseNumber(key, home.value));
  return ReadLandmark(records, map, PlaceId{place}, id);
}

absl::Status ScanLandmarks(const RecordReader& records, MapId map, std::optional<PlaceId> place,
                           const std::function<bool(Landmark)>& visit,
                           std::pair<PlaceId, LandmarkId> from) {
  return records.Scan(
      place ? Key(map, Kind::kLandmark, *place) : Key(map, Kind::kLandmark),
      Key(map, Kind::kLandmark, from.first, from.second),
      [&](std::string_view key, Version version, std::string_view value) -> absl::StatusOr<bool> {
        ASSIGN_OR_RETURN(Landmark landmark, ParseLandmark(key, version, value));
        return visit(std::move(landmark));
      });
}

absl::StatusOr<std::vector<Landmark>> ReadNamedLandmarks(const RecordReader& records, MapId map) {
  std::vector<LandmarkId> ids;
  RETURN_IF_ERROR(
      records.Scan(Key(map, Kind::kNamed), {},
                   [&](std::string_view key, Version, std::string_view) -> absl::StatusOr<bool> {
                     ids.push_back(ParsedKey(key).id<LandmarkId>());
                     return true;
                   }));
  std::vector<Landmark> named;
  for (const LandmarkId id : ids) {
    ASSIGN_OR_RETURN(std::optional<Landmark> landmark, FindLandmark(records, map, id));
    if (landmark && landmark->named()) named.push_back(*std::move(landmark));
  }
  return named;
}

absl::StatusOr<std::shared_ptr<const Looks>> ReadLooks(const RecordReader& records, MapId map,
                                                       LandmarkId id) {
  const std::string key = Key(map, Kind::kLooks, id);
  ASSIGN_OR_RETURN(const Record record, records.Get(key));
  if (record.version == 0) return Damaged(key, "they are missing");
  ASSIGN_OR_RETURN(Looks looks, NameDamage(key, DecodeLooks(record.value)));
  return std::make_shared<const Looks>(std::move(looks));
}

absl::StatusOr<Thumbnail> ReadThumbnail(const RecordReader& records, MapId map, LandmarkId id) {
  const std::string key = Key(map, Kind::kThumbnail, id);
  ASSIGN_OR_RETURN(const Record record, records.Get(key));
  if (record.version == 0) return NotFound("there is no landmark {}", id.value);
  return NameDamage(key, DecodeThumbnail(record.value));
}

absl::StatusOr<Shard> LoadShard(const RecordReader& records, MapId map, PlaceId place) {
  ASSIGN_OR_RETURN(const Record header, records.Get(Key(map, Kind::kShard, place)));
  Shard shard{.place = place, .version = header.version};
  RETURN_IF_ERROR(ScanLandmarks(records, map, place, [&](Landmark landmark) {
    shard.landmarks.push_back(std::move(landmark));
    return true;
  }));
  for (Landmark& landmark : shard.landmarks) {
    ASSIGN_OR_RETURN(landmark.looks, ReadLooks(records, map, landmark.id));
  }
  return shard;
}

absl::StatusOr<std::map<PlaceId, std::uint64_t>> CountLandmarks(const RecordReader& records,
                                                                MapId map) {
  std::map<PlaceId, std::uint64_t> counts;
  RETURN_IF_ERROR(ScanMessages<storage::Number>(
      records, Key(map, Kind::kShard), [&](std::string_view key, const storage::Number& count) {
        if (count.value() > 0) counts[ParsedKey(key).id<PlaceId>()] = count.value();
        return true;
      }));
  return counts;
}

absl::StatusOr<std::optional<RetiredLandmark>> FindRetired(const RecordReader& records, MapId map,
                                                           LandmarkId id) {
  const std::string key = Key(map, Kind::kRetired, id);
  ASSIGN_OR_RETURN(const Record record, records.Get(key));
  if (record.version == 0) return std::nullopt;
  ASSIGN_OR_RETURN(const auto stored, Parse<storage::Retired>(key, record.value));
  return ToRetired(key, stored);
}

absl::Status ScanRetired(const RecordReader& records, MapId map,
                         const std::function<bool(const RetiredLandmark&)>& visit,
                         LandmarkId from) {
  return ScanMessages<storage::Retired>(
      records, Key(map, Kind::kRetired),
      [&](std::string_view key, const storage::Retired& stored) {
        return visit(ToRetired(key, stored));
      },
      Key(map, Kind::kRetired, from));
}

absl::Status WriteLandmarkChanges(const RecordReader& records, const LandmarkChanges& changes,
                                  Timestamp now, ChangeSet& change) {
  RETURN_IF_ERROR(CheckReadable(changes));
  for (const auto& read : changes.shards_read) {
    change.Expect(Key(change.map, Kind::kShard, read.place), read.version);
  }
  LandmarkWriter writer(change);
  for (const auto& addition : changes.additions) writer.Add(addition);
  for (const auto& update : changes.updates) writer.Update(update.before, update.after);
  for (const auto& retirement : changes.retirements) writer.Retire(retirement, now);
  return writer.WriteCounts(records);
}

absl::StatusOr<LandmarkId> ReserveLandmarkIds(const RecordReader& records, std::uint64_t count,
                                              ChangeSet& change) {
  const std::string key = Key(change.map, Kind::kLastLandmark);
  ASSIGN_OR_RETURN(const Record record, change.ReadAndExpect(records, key));
  ASSIGN_OR_RETURN(const std::uint64_t last, ParseNumber(key, record.value));
  change.Put(key, SerializeNumber(last + count));
  return LandmarkId{last + 1};
}

}  // namespace wayfix
