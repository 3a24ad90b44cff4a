#include "server/wire/map_wire.h"

#include <unordered_map>

#include <absl/strings/str_join.h>

#include "common/wire/convert.h"
#include "server/store/landmark_records.h"
#include "server/wire/listings.h"
#include "server/wire/text.h"

namespace wayfix {
namespace {

using Counts = std::map<PlaceId, std::uint64_t>;

template <typename Map>
auto ValueOrZero(const Map& values, PlaceId place) {
  const auto found = values.find(place);
  return found == values.end() ? 0 : found->second;
}

v1::MapSummary Summarize(const OpenMap& map, const MapState& state,
                         const absl::StatusOr<Counts>& landmarks, Engine& engine) {
  v1::MapSummary summary;
  summary.set_name(map.name());
  summary.set_places(state.topology->places.size());
  summary.set_views(state.views);
  for (const auto& [place, count] : landmarks.value_or(Counts{})) {
    summary.set_landmarks(summary.landmarks() + count);
  }
  if (state.model) summary.set_model_version(state.model->version());
  if (const std::optional<ModelEntry>& current = state.models.current) {
    summary.set_recipe(current->settings.recipe == Recipe::kPaper ? v1::RECIPE_PAPER
                                                                  : v1::RECIPE_DEFAULT);
  }
  if (state.models.previous) summary.set_previous_model_version(state.models.previous->version);
  summary.set_solved_frame(state.solved_frame());
  summary.set_refresh_mode(static_cast<v1::RefreshMode>(state.layout.refresh_mode));
  summary.set_refreshed_views(state.refreshed.size());
  summary.set_needs_training(state.needs_training());
  summary.set_training(engine.trainer().IsTraining(map.id()));
  summary.set_streams(engine.streams().CountOn(map.id()));
  summary.set_problem(Shorten(landmarks.ok() ? state.Problem() : MessageOf(landmarks.status())));
  return summary;
}

v1::Grid ToWire(const Grid& grid, const Topology& topology) {
  v1::Grid wire;
  wire.set_width(grid.width);
  wire.set_height(grid.height);
  wire.set_resolution_m(grid.resolution_m);
  *wire.mutable_map_from_grid() = wayfix::ToWire(grid.map_from_grid);
  wire.set_occupancy(grid.occupancy.data(), grid.occupancy.size());
  std::unordered_map<PlaceId, std::uint32_t> indices;
  for (const auto& [id, place] : topology.places) indices.emplace(id, indices.size() + 1);
  for (const std::uint32_t cell : grid.places) wire.add_cell_places(ValueOrZero(indices, {cell}));
  return wire;
}

v1::Place ToWire(const Place& place, const MapState& state) {
  v1::Place wire;
  wire.set_name(place.name);
  for (const cv::Point2d& corner : place.outline) {
    v1::Point2& point = *wire.add_outline();
    point.set_x(corner.x);
    point.set_y(corner.y);
  }
  for (const PlaceId neighbour : place.neighbours) wire.add_neighbours(state.NameOf(neighbour));
  return wire;
}

std::string DescribeLacks(const PassSummary& pass) {
  std::vector<std::string> lacks;
  const auto add = [&](int views, std::string_view what) {
    if (views == 0) return;
    lacks.push_back(fmt::format("{} {} {}.", views, views == 1 ? "view has" : "views have", what));
  };
  add(pass.without_calibration, "no calibration");
  add(pass.without_pose, "no pose");
  add(pass.without_points, "too few points, for want of texture, sideways motion or depth");
  add(pass.views - pass.keyframes - pass.without_calibration - pass.without_pose -
          pass.without_points,
      "geometry that contradicts the pictures");
  return absl::StrJoin(lacks, " ");
}

v1::PassGeometry::Fit ToWire(PassVerdict::Fit fit) {
  switch (fit) {
    case PassVerdict::Fit::kConsistent:
      return v1::PassGeometry::FIT_CONSISTENT;
    case PassVerdict::Fit::kContradicted:
      return v1::PassGeometry::FIT_CONTRADICTED;
    case PassVerdict::Fit::kUntested:
      break;
  }
  return v1::PassGeometry::FIT_UNTESTED;
}

v1::PassGeometry ToWire(const PassSummary& pass, const StoredPass& stored) {
  const PassSolution& solution = stored.solution;
  v1::PassGeometry wire;
  wire.set_pass_id(pass.pass.value);
  wire.set_recording(stored.recording);
  wire.set_views(pass.views);
  wire.set_views_giving_pose(pass.keyframes);
  wire.set_lacks(DescribeLacks(pass));
  wire.set_fit(ToWire(solution.contradicted ? PassVerdict::Fit::kContradicted : pass.verdict.fit));
  const bool both = !pass.verdict.finding.empty() && !solution.finding.empty();
  wire.set_finding(pass.verdict.finding + (both ? " " : "") + solution.finding);
  wire.set_views_solved(pass.solved);
  wire.set_loops_closed(solution.loops_closed);
  wire.set_drift_removed_m(solution.drift_m);
  wire.set_reprojection_error_px(pass.reprojection_error_px);
  if (pass.given_from_map) *wire.mutable_given_from_map() = wayfix::ToWire(*pass.given_from_map);
  return wire;
}

// `stored` lacks the passes that have been removed.
v1::MapGeometry ToWire(std::span<const PassSummary> passes,
                       const std::map<PassId, StoredPass>& stored, bool solved_frame) {
  v1::MapGeometry wire;
  wire.set_solved_frame(solved_frame);
  double views = 0;
  double keyframes = 0;
  PassSummary refreshed;  // They may be thousands of short passes.
  for (const PassSummary& pass : passes) {
    const StoredPass& own = stored.contains(pass.pass) ? stored.at(pass.pass) : StoredPass{};
    if (own.refreshed_by) {
      refreshed.views += pass.views;
      refreshed.keyframes += pass.keyframes;
      refreshed.without_calibration += pass.without_calibration;
      refreshed.without_pose += pass.without_pose;
      refreshed.without_points += pass.without_points;
    } else {
      *wire.add_passes() = ToWire(pass, own);
    }
    views += pass.views;
    keyframes += pass.keyframes;
  }
  if (refreshed.views > 0) *wire.add_passes() = ToWire(refreshed, {.recording = "(refreshed)"});
  if (views > 0) wire.set_share_giving_pose(keyframes / views);
  return wire;
}

v1::TrainingReport ToWire(const TrainingOutcome& outcome) {
  const MapSnapshot names{.topology = outcome.topology};
  const TrainingReport& report = outcome.report;
  v1::TrainingReport wire;
  wire.set_model_version(outcome.model_version);
  wire.set_places(outcome.places);
  wire.set_views(outcome.views);
  wire.set_seconds(outcome.duration.count());
  for (const auto& [place, mistaken_for, share] : report.confusions) {
    v1::TrainingReport::Confusion& confusion = *wire.add_confusions();
    confusion.set_place(names.NameOf(place));
    confusion.set_mistaken_for(names.NameOf(mistaken_for));
    confusion.set_share(share);
  }
  for (const PlaceId place : report.need_more_views) wire.add_need_more_views(names.NameOf(place));
  for (const PlaceId place : report.seen_one_way) wire.add_seen_one_way(names.NameOf(place));
  wire.mutable_chosen_parameters()->insert(report.chosen.begin(), report.chosen.end());
  wire.set_parts_trained(report.parts_trained);
  wire.set_parts_reused(report.parts_reused);
  *wire.mutable_geometry() = ToWire(report.passes, outcome.passes, outcome.solved_frame);
  for (const std::string& warning : report.warnings) wire.add_warnings(warning);
  return wire;
}

}  // namespace

v1::MapSummary Summarize(const OpenMap& map, Engine& engine) {
  return Summarize(map, *map.state(), CountLandmarks(map.store().records(), map.id()), engine);
}

v1::DescribeMapResponse Describe(OpenMap& map, bool with_grid, Engine& engine) {
  const std::shared_ptr<const MapState> state = map.state();
  const absl::StatusOr<Counts> counted = CountLandmarks(map.store().records(), map.id());
  const Counts landmarks = counted.value_or(Counts{});
  const std::map<PlaceId, double> shares = map.health().RecentMatchShares(*state);

  v1::DescribeMapResponse wire;
  *wire.mutable_summary() = Summarize(map, *state, counted, engine);
  wire.set_unplaced_landmarks(ValueOrZero(landmarks, kUnplaced));
  if (const absl::Status listed = AddNamedLandmarks(map, wire);
      !listed.ok() && wire.summary().problem().empty()) {
    wire.mutable_summary()->set_problem(Shorten(MessageOf(listed)));
  }
  for (const auto& [id, place] : state->topology->places) {
    *wire.mutable_topology()->add_places() = ToWire(place, *state);
    v1::PlaceSummary& summary = *wire.add_places();
    summary.set_name(place.name);
    summary.set_views(ValueOrZero(state->views_in_place, id));
    summary.set_landmarks(ValueOrZero(landmarks, id));
    if (const auto share = shares.find(id); share != shares.end()) {
      summary.set_recent_match_share(share->second);
      summary.set_views_stopped_matching(share->second < PlaceHealth::kLowShare);
    }
  }
  if (with_grid && state->topology->grid) {
    *wire.mutable_topology()->mutable_grid() = ToWire(*state->topology->grid, *state->topology);
  }
  for (const auto& [id, pass] : state->passes) {
    v1::PassSummary& summary = *wire.add_passes();
    summary.set_id(id.value);
    summary.set_recording(pass.recording);
    summary.set_views(pass.views);
    if (pass.refreshed_by) summary.set_refreshed_by(*pass.refreshed_by);
  }
  if (state->model) {
    *wire.mutable_geometry() =
        ToWire(state->model->passes(), {state->passes.begin(), state->passes.end()},
               state->solved_frame());
  }
  return wire;
}

v1::TrainingProgress ToWire(const TrainingProgress& progress) {
  v1::TrainingProgress wire;
  wire.set_stage(progress.outcome ? "done" : progress.stage);
  wire.set_done(progress.outcome ? progress.total : progress.done);
  wire.set_total(progress.total);
  if (progress.outcome) *wire.mutable_report() = ToWire(**progress.outcome);
  return wire;
}

v1::AddViewsResponse ToWire(const UploadOutcome& outcome) {
  v1::AddViewsResponse wire;
  wire.set_added(outcome.added);
  wire.set_relabelled(outcome.relabelled);
  wire.set_unchanged(outcome.unchanged);
  for (const PassId pass : outcome.passes) wire.add_pass_ids(pass.value);
  for (const auto& [source, reason] : outcome.rejected) {
    v1::AddViewsResponse::Rejection& rejection = *wire.add_rejected();
    rejection.set_source(source);
    rejection.set_reason(Shorten(reason));
  }
  return wire;
}

}  // namespace wayfix
