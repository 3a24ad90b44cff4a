#include "server/engine/edits/layout_edit.h"

#include <algorithm>
#include <set>
#include <utility>

#include "server/engine/edits/edit_commit.h"
#include "server/engine/edits/view_changes.h"
#include "server/store/landmark_records.h"

namespace wayfix {
namespace {

template <typename Id, typename Value, typename Put>
absl::Status WriteDifference(const std::map<Id, Value>& before, const std::map<Id, Value>& after,
                             Kind kind, ChangeSet& change, Put put) {
  for (const auto& [id, value] : before) {
    if (!after.contains(id)) change.Delete(Key(change.map, kind, id));
  }
  for (const auto& [id, value] : after) {
    if (const auto old = before.find(id); old == before.end() || old->second != value) {
      RETURN_IF_ERROR(put(id, value));
    }
  }
  return absl::OkStatus();
}

// A limit that has been lowered must not stand in the way of shrinking the map.
absl::Status CheckGrowth(std::string_view things, std::size_t before, std::size_t after,
                         std::size_t limit) {
  return after <= before ? absl::OkStatus() : CheckCount(things, after, limit);
}

// A landmark of format 1 gets its view when the posed views first change, from among those that it
// has lived with so far.
absl::StatusOr<Landmark> Hung(Landmark landmark, const PosedViews& views,
                              const RecordReader& records, MapId map) {
  if (!std::exchange(landmark.predates_views, false)) return landmark;
  const absl::StatusOr<std::shared_ptr<const Looks>> looks = ReadLooks(records, map, landmark.id);
  if (absl::IsDataLoss(looks.status())) return landmark;  // It must not block every edit.
  RETURN_IF_ERROR(looks.status());
  for (const Appearance& appearance : (*looks)->appearances) {
    if (landmark.view || !appearance.looks_from_camera) continue;
    landmark.view = views.MostLike(landmark.map_from_looks * *appearance.looks_from_camera);
  }
  return landmark;
}

bool LieAlike(const Landmark& a, const Landmark& b) {
  return a.place == b.place && a.view == b.view && a.predates_views == b.predates_views &&
         a.map_from_looks == b.map_from_looks;
}

}  // namespace

absl::StatusOr<LayoutEdit> LayoutEdit::Read(const RecordReader& records, MapId map) {
  LayoutEdit edit;
  ASSIGN_OR_RETURN(edit.layout_, ReadLayout(records, map));
  ASSIGN_OR_RETURN(edit.topology, ReadTopology(records, map));
  ASSIGN_OR_RETURN(edit.passes, ReadPasses(records, map));
  ASSIGN_OR_RETURN(std::vector<StoredView> views, ReadViews(records, map));
  for (StoredView& stored : views) edit.views[stored.view.id] = std::move(stored);
  for (const auto& [id, place] : edit.topology.places) edit.places_by_name_[place.name] = id;
  edit.old_topology_ = edit.topology;
  edit.old_views_ = edit.views;
  edit.old_passes_ = edit.passes;
  return edit;
}

absl::StatusOr<PlaceId> LayoutEdit::FindPlace(const std::string& name) const {
  const auto found = places_by_name_.find(name);
  if (found == places_by_name_.end()) return NotFound("the map has no place '{}'", name);
  return found->second;
}

PlaceId LayoutEdit::FindOrAddPlace(const std::string& name) {
  PlaceId& id = places_by_name_[name];
  if (!id) {
    id = {++layout_.last_place.value};
    topology.places[id] = {.id = id, .name = name};
  }
  return id;
}

PlaceId LayoutEdit::AddUnnamedPlace() {
  for (std::uint64_t number = layout_.last_place.value + 1;; ++number) {
    const std::string name = fmt::format("place-{}", number);
    if (!places_by_name_.contains(name)) return FindOrAddPlace(name);
  }
}

void LayoutEdit::Link(PlaceId a, PlaceId b) {
  if (a == b) return;
  for (const auto& [from, to] : {std::pair(a, b), std::pair(b, a)}) {
    std::vector<PlaceId>& neighbours = topology.places.at(from).neighbours;
    const auto at = std::ranges::lower_bound(neighbours, to);
    if (at == neighbours.end() || *at != to) neighbours.insert(at, to);
  }
}

void LayoutEdit::RemovePlaces(const std::map<PlaceId, PlaceId>& heirs) {
  if (heirs.empty()) return;
  const auto successor = [&](PlaceId id) { return heirs.contains(id) ? heirs.at(id) : id; };
  for (const auto& [id, heir] : heirs) {
    const Place place = topology.places.at(id);
    for (const PlaceId neighbour : place.neighbours) {
      if (heir && successor(neighbour)) Link(heir, successor(neighbour));
    }
    places_by_name_.erase(place.name);
  }
  std::erase_if(topology.places, [&](const auto& entry) { return heirs.contains(entry.first); });
  for (auto& [id, place] : topology.places) {
    std::erase_if(place.neighbours, [&](PlaceId neighbour) { return heirs.contains(neighbour); });
  }

  std::erase_if(views, [&](const auto& entry) {
    return entry.second.view.place && !successor(entry.second.view.place);
  });
  for (auto& [id, stored] : views) stored.view.place = successor(stored.view.place);

  if (topology.grid && !topology.grid->places.empty()) {
    Grid grid = *topology.grid;
    for (std::uint32_t& cell : grid.places) cell = successor({cell}).value;
    topology.grid = std::make_shared<const Grid>(std::move(grid));
  }
  heirs_.insert(heirs.begin(), heirs.end());
}

PassId LayoutEdit::AddPass(std::string recording) {
  const PassId id{++layout_.last_pass.value};
  passes[id] = {.recording = std::move(recording)};
  return id;
}

void LayoutEdit::AddView(StoredView stored) {
  stored.view.id = {++layout_.last_view.value};
  views[stored.view.id] = std::move(stored);
}

bool LayoutEdit::solved_frame() const {
  return std::ranges::any_of(
      views, [](const auto& entry) { return LiesInSolvedFrame(entry.second.view); });
}

bool LayoutEdit::calls_for_training() const {
  const auto neighbours = [](const auto& entry) { return entry.second.neighbours; };
  return views != old_views_ ||
         !std::ranges::equal(topology.places, old_topology_.places, {}, neighbours, neighbours);
}

absl::Status LayoutEdit::Write(const RecordReader& records, const Limits& limits,
                               ChangeSet& change) {
  RETURN_IF_ERROR(
      CheckGrowth("places", old_topology_.places.size(), topology.places.size(), limits.places));
  RETURN_IF_ERROR(CheckGrowth("views", old_views_.size(), views.size(), limits.views));
  std::set<PassId> used;
  for (const auto& [id, stored] : views) used.insert(stored.view.pass);
  std::erase_if(passes, [&](const auto& entry) { return !used.contains(entry.first); });

  RETURN_IF_ERROR(
      WriteDifference(old_topology_.places, topology.places, Kind::kPlace, change,
                      [&](PlaceId, const Place& place) { return PutPlace(place, change); }));
  RETURN_IF_ERROR(WriteDifference(old_passes_, passes, Kind::kPass, change,
                                  [&](PassId id, const StoredPass& pass) {
                                    PutPass(id, pass, change);
                                    return absl::OkStatus();
                                  }));
  RETURN_IF_ERROR(
      WriteDifference(old_views_, views, Kind::kView, change,
                      [&](ViewId, const StoredView& stored) { return PutView(stored, change); }));
  if (topology.grid != old_topology_.grid) RETURN_IF_ERROR(PutGrid(*topology.grid, change));
  if (change.writes.empty()) return absl::OkStatus();

  Layout layout = layout_;
  layout.revision = revision();
  if (!by_server && layout.revision != layout_.revision) layout.edited_revision = layout.revision;
  const ViewChanges view_changes(old_views_, views);
  if (view_changes.moves_views()) layout.poses_revision = layout.revision;
  PutLayout(layout, change);
  RETURN_IF_ERROR(MoveLandmarks(records, view_changes, change));
  if (is_removal) change.MarkAsRemoval();
  return absl::OkStatus();
}

absl::Status LayoutEdit::MoveLandmarks(const RecordReader& records, const ViewChanges& view_changes,
                                       ChangeSet& change) const {
  const bool must_move = new_from_old || refile || !heirs_.empty() || view_changes.moves_views() ||
                         view_changes.removes_views();
  if (must_move) {
    // A landmark added meanwhile would stay behind, so every shard must be as it was read.
    BeginEpoch(change);
    RETURN_IF_ERROR(
        change.ReadAndExpect(records, Key(change.map, Kind::kShard, kUnplaced)).status());
    for (const auto& [id, place] : old_topology_.places) {
      RETURN_IF_ERROR(change.ReadAndExpect(records, Key(change.map, Kind::kShard, id)).status());
    }
  } else if (!view_changes.adds_views()) {
    return absl::OkStatus();
  }

  LandmarkChanges moves;
  absl::Status unread;
  const absl::Status scanned =
      ScanLandmarks(records, change.map, std::nullopt, [&](const Landmark& landmark) {
        absl::StatusOr<Landmark> hung =
            Hung(landmark, view_changes.views_before(), records, change.map);
        unread = hung.status();
        if (!hung.ok()) return false;
        Landmark moved = Moved(*std::move(hung), view_changes);
        if (!LieAlike(moved, landmark)) moves.updates.push_back({landmark, std::move(moved)});
        return true;
      });
  // A damaged landmark does not stand in the way of new views.
  if (must_move || !absl::IsDataLoss(scanned)) RETURN_IF_ERROR(scanned);
  RETURN_IF_ERROR(unread);
  return WriteLandmarkChanges(records, moves, {}, change);
}

// A move never evicts, so an heir's shard may be left over its limit.
Landmark LayoutEdit::Moved(Landmark landmark, const ViewChanges& view_changes) const {
  if (refile) {
    const PlaceId before = std::exchange(landmark.place, refile(landmark));
    if (landmark.seen_from == before) landmark.seen_from = landmark.place;
  }
  if (heirs_.contains(landmark.place)) {
    landmark.place = heirs_.at(landmark.place);
    if (heirs_.contains(landmark.seen_from)) landmark.seen_from = heirs_.at(landmark.seen_from);
  }
  if (new_from_old) return Realigned(std::move(landmark), *new_from_old);
  return view_changes.Follow(std::move(landmark));
}

absl::Status CommitLayoutEdit(OpenMap& map, const Limits& limits, const EditLayout& edit) {
  return CommitEdit(map, [&](const RecordReader& records, ChangeSet& change) -> absl::Status {
    ASSIGN_OR_RETURN(LayoutEdit layout, LayoutEdit::Read(records, map.id()));
    RETURN_IF_ERROR(edit(layout, change));
    return layout.Write(records, limits, change);
  });
}

}  // namespace wayfix
