#include "server/engine/maps/map_state.h"

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

namespace wayfix {
namespace {

absl::Status CountViews(const RecordReader& records, MapId map, std::vector<View>& views,
                        MapState& state) {
  ASSIGN_OR_RETURN(const auto passes, ReadPasses(records, map));
  ASSIGN_OR_RETURN(std::vector<StoredView> stored, ReadViews(records, map));
  for (const auto& [id, pass] : passes) state.passes[id] = {pass};
  state.views = stored.size();
  for (StoredView& each : stored) {
    ++state.views_in_place[each.view.place];
    ++state.passes[each.view.pass].views;
    if (state.passes[each.view.pass].refreshed_by) state.refreshed[each.view.id] = each.spot;
    views.push_back(std::move(each.view));
  }
  return absl::OkStatus();
}

void ReadPlacesAndViews(const RecordReader& records, MapId map, MapState& state) {
  absl::StatusOr<Topology> topology = ReadTopology(records, map);
  state.topology_damage = topology.status();
  state.topology = std::make_shared<const Topology>(std::move(topology).value_or(Topology{}));
  state.places_by_name.clear();
  for (const auto& [id, place] : state.topology->places) state.places_by_name[place.name] = id;

  state.views = 0;
  state.views_in_place.clear();
  state.passes.clear();
  state.refreshed.clear();
  std::vector<View> views;
  state.view_damage = CountViews(records, map, views, state);
  state.place_finder = std::make_shared<const PlaceFinder>(state.topology, views);
}

absl::Status LoadModel(const RecordReader& records, MapId map, const PartReader& parts,
                       MapState& state) {
  state.model = nullptr;
  state.newest_trained_view.clear();
  if (!state.models.current) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Manifest manifest, ReadManifest(records, map, *state.models.current));
  ASSIGN_OR_RETURN(state.model, Model::Load(manifest, parts));
  for (const View& view : state.model->views()) state.newest_trained_view[view.place] = view.id;
  return absl::OkStatus();
}

// Damage lasts, and so does a model of another kind. Any other failure may be gone at the next try.
bool MayPass(const absl::Status& status) {
  return !status.ok() && !absl::IsDataLoss(status) && !absl::IsFailedPrecondition(status);
}

absl::Status FirstThatMayPass(std::initializer_list<absl::Status> statuses) {
  const auto* found = std::ranges::find_if(statuses, MayPass);
  return found == statuses.end() ? absl::OkStatus() : *found;
}

}  // namespace

bool MapState::needs_training() const {
  return views > 0 && (!model || models.current->revision != layout.revision);
}

absl::Status MapState::CheckPosesAreTrained() const {
  if (!model || models.current->revision >= layout.poses_revision) return absl::OkStatus();
  return FailedPrecondition("the views' poses have changed since the model was trained");
}

std::string MapState::Problem() const {
  absl::Status first = WithContext(read_error, "the map could not be read");
  first.Update(topology_damage);
  first.Update(view_damage);
  first.Update(WithContext(model_damage, "the model cannot be used"));
  return MessageOf(first);
}

absl::StatusOr<PlaceId> MapState::PlaceNamed(const std::string& name) const {
  const auto found = places_by_name.find(name);
  if (found == places_by_name.end()) return NotFound("the map has no place '{}'", name);
  return found->second;
}

std::shared_ptr<const MapState> ReadMapState(const RecordReader& records, MapId map,
                                             const PartReader& parts,
                                             std::shared_ptr<const MapState> before) {
  const absl::StatusOr<Epoch> epoch = ReadEpoch(records, map);
  const absl::StatusOr<Layout> layout = ReadLayout(records, map);
  const absl::StatusOr<Models> models = ReadModels(records, map);
  MapState state = before ? *before : MapState{};
  state.epoch = epoch.value_or(Epoch{});
  state.layout = layout.value_or(Layout{});
  state.models = models.value_or(Models{});

  absl::Status read_error = FirstThatMayPass({epoch.status(), layout.status(), models.status()});
  const bool read_all = !before || !before->read_error.ok() || !read_error.ok();
  const bool new_layout = read_all || state.layout.version != before->layout.version;
  const bool new_models = read_all || state.models.version != before->models.version;
  if (!new_layout && !new_models && state.epoch.version == before->epoch.version) return before;
  if (new_layout) ReadPlacesAndViews(records, map, state);
  if (new_models) state.model_damage = LoadModel(records, map, parts, state);
  state.view_damage.Update(layout.status());
  state.model_damage.Update(models.status());

  read_error.Update(
      FirstThatMayPass({state.topology_damage, state.view_damage, state.model_damage}));
  if (!read_error.ok() && before && before->topology_damage.ok()) {
    if (before->read_error == read_error) return before;
    state = *before;
  }
  if (MayPass(state.model_damage)) state.model_damage = absl::OkStatus();
  state.read_error = read_error;
  return std::make_shared<const MapState>(std::move(state));
}

}  // namespace wayfix
