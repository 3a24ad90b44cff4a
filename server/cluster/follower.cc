#include "server/cluster/follower.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/status.h"
#include "server/cluster/membership.h"
#include "server/log/log.h"
#include "server/store/catalog.h"

namespace wayfix {
namespace {

constexpr std::size_t kPieceBytes = 32 << 20;
// So that a missing standby is noticed before anything has to be committed.
constexpr std::chrono::seconds kStandbyCheckInterval{5};

bool IsNewBlob(const Write& write) {
  return write.action == Write::Action::kPut && ParsedKey(write.key).kind == Kind::kBlob;
}

}  // namespace

Follower::Follower(LocalCopy& copy, const std::string& url, std::string cluster_id,
                   const std::stop_token& stop)
    : copy_(copy), cluster_id_(std::move(cluster_id)), database_(url, stop), barrier_(url, stop) {}

absl::Status Follower::Pull(Confirm confirm) {
  const std::lock_guard lock(mutex_);
  return PullLocked(confirm);
}

absl::Status Follower::ApplyOwn(ChangeSet change, Version version) {
  const std::lock_guard lock(mutex_);
  const std::string head_key = Key(change.map, Kind::kHead);
  ASSIGN_OR_RETURN(const Record head, copy_.records().Get(head_key));
  if (head.version >= version && whole_) return absl::OkStatus();
  if (head.version + 1 != version || !whole_) return PullLocked(Confirm::kAsNeeded);
  change.Put(head_key, change.id.Bytes());
  for (Write& write : change.writes) write.version = version;
  local_maps_.insert(change.map);
  return copy_.Apply(change.writes, /*sync=*/false);
}

absl::StatusOr<Follower::SharedState> Follower::ReadSharedState() {
  SharedState shared;
  RETURN_IF_ERROR(
      database_.Query("SELECT id, map, version, change, pg_postmaster_start_time(), "
                      "current_setting('synchronous_standby_names') <> '', format "
                      "FROM wayfix.identity LEFT JOIN wayfix.heads ON version > 0",
                      {}, [&](const SqlRow& row) -> absl::Status {
                        if (row.Bytes(0) != cluster_id_) {
                          return FailedPrecondition("PostgreSQL now holds another cluster's maps");
                        }
                        RETURN_IF_ERROR(CheckClusterFormat(row.Bigint(6)));
                        shared.primary = row.Bytes(4);
                        shared.has_standbys = row.Boolean(5);
                        if (row.IsNull(1)) return absl::OkStatus();
                        shared.heads[{row.Bigint(1)}] = {row.Bigint(2), std::string(row.Bytes(3))};
                        return absl::OkStatus();
                      }));
  return shared;
}

absl::StatusOr<std::vector<MapId>> Follower::FindOutdated(const Heads& shared) {
  if (!knows_local_maps_) {
    ASSIGN_OR_RETURN(const MapId last, ReadLastMap(copy_.records()));
    for (MapId map = kCatalog; map <= last; ++map.value) local_maps_.insert(map);
    knows_local_maps_ = true;
  }
  for (const auto& [map, head] : shared) local_maps_.insert(map);
  std::vector<MapId> outdated;
  for (const MapId map : std::set(local_maps_)) {
    ASSIGN_OR_RETURN(const Record local, copy_.records().Get(Key(map, Kind::kHead)));
    const auto found = shared.find(map);
    if (found == shared.end() && local.version == 0) local_maps_.erase(map);
    if (local.value != (found == shared.end() ? "" : found->second.value)) outdated.push_back(map);
  }
  return outdated;
}

absl::Status Follower::PullLocked(Confirm confirm) {
  ASSIGN_OR_RETURN(const SharedState shared, ReadSharedState());
  ASSIGN_OR_RETURN(const std::vector<MapId> outdated, FindOutdated(shared.heads));
  const bool check_is_due =
      shared.has_standbys && std::chrono::steady_clock::now() >= next_standby_check_;
  if (!outdated.empty() || check_is_due || confirm == Confirm::kAlways) {
    if (absl::Status pulled = PullSnapshot(confirm); !pulled.ok()) {
      database_.Disconnect();
      return pulled;
    }
  }
  whole_ = true;
  return absl::OkStatus();
}

absl::Status Follower::PullSnapshot(Confirm confirm) {
  RETURN_IF_ERROR(database_.Query("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"));
  ASSIGN_OR_RETURN(const SharedState shared, ReadSharedState());
  if (confirm == Confirm::kAlways || (confirm == Confirm::kAsNeeded && shared.has_standbys)) {
    RETURN_IF_ERROR(barrier_.Pass(shared.primary));
    next_standby_check_ = std::chrono::steady_clock::now() + kStandbyCheckInterval;
  }
  const Heads& heads = shared.heads;
  ASSIGN_OR_RETURN(std::vector<MapId> outdated, FindOutdated(heads));
  // A map is whole before the catalog names it, and unnamed before it is erased.
  std::ranges::sort(outdated, {},
                    [&](MapId map) { return std::pair(!heads.contains(map), map == kCatalog); });
  for (const MapId map : outdated) {
    const std::array erasure = {Write{Write::Action::kEraseMap, Key(map, Kind::kHead)}};
    RETURN_IF_ERROR(heads.contains(map) ? PullMap(map, heads.at(map))
                                        : copy_.Apply(erasure, /*sync=*/false));
  }
  return database_.Query("COMMIT");
}

// Blobs are left out, since their entries stand for them.
absl::StatusOr<std::set<std::string>> Follower::ListLocalKeys(MapId map) const {
  std::set<std::string> keys;
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    const auto kind = static_cast<Kind>(letter);
    if (kind == Kind::kBlob || kind == Kind::kHead) continue;
    RETURN_IF_ERROR(copy_.records().Scan(Key(map, kind), {}, [&](std::string_view key, auto...) {
      keys.emplace(key);
      if (kind == Kind::kBlobEntry) keys.insert(Key(map, Kind::kBlob, ParsedKey(key).tail));
      return true;
    }));
  }
  return keys;
}

absl::Status Follower::PullMap(MapId map, const Record& shared_head) {
  const std::string head_key = Key(map, Kind::kHead);
  ASSIGN_OR_RETURN(const Record head, copy_.records().Get(head_key));
  // If the log no longer lists our last change, it was trimmed, or lost in a restore. Either way
  // the deletions since are unknown, so the whole map is compared.
  bool listed = false;
  RETURN_IF_ERROR(database_.Query("SELECT FROM wayfix.changes WHERE id = $1::bytea",
                                  std::array{head.value}, [&](const SqlRow&) {
                                    listed = true;
                                    return absl::OkStatus();
                                  }));
  std::set<std::string> stale;
  if (!listed) {
    ASSIGN_OR_RETURN(stale, ListLocalKeys(map));
    if (head.version > 0)
      Log(Severity::kInfo, "rebuilding copy", {{"map_id", std::to_string(map.value)}});
  }

  // Blobs count for nothing until they are referred to, so they can go ahead in pieces. The rest
  // goes in one write unless it is huge, in which case the server is not ready meanwhile.
  std::array<std::vector<Write>, 2> pending;  // The rest, and blobs.
  std::array<std::size_t, 2> bytes{};
  const auto take = [&](const SqlRow& row) -> absl::Status {
    Write write{row.IsNull(2) ? Write::Action::kDelete : Write::Action::kPut,
                std::string(row.Bytes(0)), std::string(row.Bytes(2)), row.Bigint(1)};
    stale.erase(write.key);
    const int lane = IsNewBlob(write) ? 1 : 0;
    bytes[lane] += write.key.size() + write.value.size();
    pending[lane].push_back(std::move(write));
    if (bytes[lane] < kPieceBytes) return absl::OkStatus();
    if (lane == 0 && head.version > 0) whole_ = false;
    bytes[lane] = 0;
    return copy_.Apply(std::exchange(pending[lane], {}), /*sync=*/false);
  };
  RETURN_IF_ERROR(
      database_.Query("SELECT key, version, value FROM wayfix.records "
                      "WHERE map = $1::bigint AND version > $2::bigint",
                      std::array{SqlBigint(map.value), SqlBigint(listed ? head.version : 0)}, take,
                      std::chrono::seconds(30)));

  std::vector<Write>& rest = pending[0];
  std::ranges::move(pending[1], std::back_inserter(rest));
  for (const std::string& key : stale) rest.push_back({Write::Action::kDelete, key});
  rest.push_back({Write::Action::kPut, head_key, shared_head.value, shared_head.version});
  return copy_.Apply(rest, /*sync=*/false);
}

}  // namespace wayfix
