#include "server/engine/edits/refresh_edits.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>
#include <vector>

#include "server/engine/edits/edit_commit.h"
#include "server/engine/edits/landmark_edits.h"
#include "server/refresh/appearance_limit.h"

namespace wayfix {
namespace {

using Offer = RefreshInbox::Offer;

absl::Status CheckHasViewModel(const MapState& state) {
  if (state.model && state.model->view_index() != nullptr) return absl::OkStatus();
  return FailedPrecondition("refreshing needs a model of the default recipe; train the map first");
}

// Those among `left` that have no views now, and that no outline or cell describes.
void RemoveEmptiedPlaces(std::set<PlaceId> left, LayoutEdit& edit) {
  for (const auto& [id, stored] : edit.views) left.erase(stored.view.place);
  if (!left.empty() && edit.topology.grid) {
    for (const std::uint32_t cell : edit.topology.grid->places) left.erase({cell});
  }
  std::map<PlaceId, PlaceId> heirs;
  for (const PlaceId id : left) {
    const Place* place = edit.topology.Find(id);
    if (place != nullptr && place->outline.empty()) heirs[id] = kUnplaced;
  }
  edit.RemovePlaces(heirs);
}

// One attempt to add offers to a layout.
class OfferMerge {
 public:
  OfferMerge(OpenMap& map, LayoutEdit& edit)
      : edit_(edit),
        state_(map.state()),
        areas_(state_->topology, {}),
        origin_(edit.solved_frame() ? PoseOrigin::kSolvedFrame : PoseOrigin::kSolved) {
    for (const auto& [id, stored] : edit.views) {
      const View& view = stored.view;
      contents_.insert(view.content);
      if (!edit.passes.at(view.pass).refreshed_by) continue;
      kept_.push_back({id, view.pass, view.index, view.map_from_camera, stored.spot,
                       std::max(stored.added_time, map.health().LastHelped(id))});
    }
  }

  absl::Status Add(const Offer& offer, BlobWriter& blobs) {
    const OfferedView& offered = offer.offered;
    StoredView stored{.view = offered.view, .added_time = offer.time, .spot = offered.spot};
    View& view = stored.view;
    if (edit_.topology.Find(view.place) == nullptr) view.place = PlaceOf(view);
    if ((!view.place && !view.map_from_camera) || contents_.contains(view.content)) {
      return absl::OkStatus();
    }
    PassId& pass = passes_.try_emplace(offered.pass, *offered.pass).first->second;
    RefreshedView added{{}, pass, view.index, view.map_from_camera, offered.spot, offer.time};
    const auto dropped = MakeRoomFor(added, offered.known_up_to, kept_);
    if (!dropped) return absl::OkStatus();
    for (const ViewId id : *dropped) {
      left_.insert(edit_.views.extract(id).mapped().view.place);
      std::erase_if(kept_, [&](const RefreshedView& each) { return each.id == id; });
    }

    if (!edit_.passes.contains(pass)) {
      pass = edit_.AddPass(offer.robot.empty() ? "refreshed" : "refreshed by " + offer.robot);
      edit_.passes.at(pass).refreshed_by = offer.robot;
    }
    view.pass = added.pass = pass;
    if (view.map_from_camera) view.pose_origin = origin_;
    ASSIGN_OR_RETURN(stored.jpeg, blobs.Write(offered.pixels.jpeg));
    if (view.has_depth) {
      ASSIGN_OR_RETURN(stored.depth_png, blobs.Write(offered.pixels.depth_png));
    }
    contents_.insert(view.content);
    edit_.AddView(std::move(stored));
    added.id = edit_.last_view();
    kept_.push_back(added);
    return absl::OkStatus();
  }

  using Passes = std::map<std::shared_ptr<PassId>, PassId>;

  // Returns the pass that each run has gone into.
  Passes Finish() && {
    RemoveEmptiedPlaces(std::move(left_), edit_);
    return std::move(passes_);
  }

 private:
  // None for new ground, whose places training finds.
  PlaceId PlaceOf(const View& view) const {
    constexpr double kKnownGroundM = 1.5;
    if (!view.map_from_camera) return {};
    const cv::Vec3d& position = view.map_from_camera->translation;
    PlaceId place = areas_.PlaceAt(position);
    const auto distance_m = [&](const PosedViews::Entry& other) {
      const double metres = cv::norm(other.map_from_camera.translation - position);
      return metres <= kKnownGroundM ? metres : std::numeric_limits<double>::infinity();
    };
    if (const auto* near = state_->place_finder->views().Cheapest(position, distance_m);
        !place && near != nullptr) {
      place = near->place;
    }
    return edit_.topology.Find(place) != nullptr ? place : PlaceId{};
  }

  LayoutEdit& edit_;
  const std::shared_ptr<const MapState> state_;
  const PlaceFinder areas_;
  const PoseOrigin origin_;
  std::vector<RefreshedView> kept_;
  std::set<Digest> contents_;
  std::set<PlaceId> left_;
  Passes passes_;
};

}  // namespace

absl::Status CheckMayRefresh(const MapState& state) {
  if (state.layout.refresh_mode == RefreshMode::kOff) {
    return FailedPrecondition("no admin has allowed it for this map; see `wayfix maps refresh`");
  }
  if (state.layout.refresh_mode == RefreshMode::kPaused) {
    return FailedPrecondition("a rollback has paused it; `wayfix maps refresh` resumes it");
  }
  RETURN_IF_ERROR(CheckHasViewModel(state));
  RETURN_IF_ERROR(state.view_damage);
  // A training of the server's own would put a person's unfinished changes into service.
  if (state.models.current->revision < state.layout.edited_revision) {
    return FailedPrecondition("the map has changes that wait for `wayfix train`");
  }
  return absl::OkStatus();
}

absl::Status SetRefreshing(OpenMap& map, bool allowed) {
  if (allowed) RETURN_IF_ERROR(CheckHasViewModel(*map.state()));
  return CommitEdit(map, [&](const RecordReader& records, ChangeSet& change) -> absl::Status {
    ASSIGN_OR_RETURN(Layout layout, ReadLayout(records, map.id()));
    const RefreshMode mode = allowed ? RefreshMode::kOn : RefreshMode::kOff;
    if (std::exchange(layout.refresh_mode, mode) != mode) PutLayout(layout, change);
    if (!allowed) change.MarkAsRemoval();  // So that a full disk does not stand in its way.
    return absl::OkStatus();
  });
}

absl::Status StoreOfferedViews(OpenMap& map, BlobWriter& blobs, const Limits& limits) {
  const std::vector<Offer> offers = map.inbox().Take();
  if (offers.empty()) return absl::OkStatus();
  OfferMerge::Passes passes;
  RETURN_IF_ERROR(CommitLayoutEdit(map, limits, [&](LayoutEdit& edit, ChangeSet& change) {
    passes.clear();
    // The state is then no older than the edit, whose commit fails if the layout has moved on.
    map.Refresh();
    const std::shared_ptr<const MapState> state = map.state();
    if (!CheckMayRefresh(*state).ok()) return absl::OkStatus();
    edit.by_server = true;
    blobs.Protect(change);
    OfferMerge merge(map, edit);
    for (const Offer& offer : offers) {
      if (offer.poses_revision == state->layout.poses_revision && edit.views.size() < limits.views)
        RETURN_IF_ERROR(merge.Add(offer, blobs));
    }
    passes = std::move(merge).Finish();
    return absl::OkStatus();
  }));
  for (const auto& [run, pass] : passes) *run = pass;
  return absl::OkStatus();
}

absl::Status AdditionFilter::Validate() const {
  if (!robot && !since && !until) return InvalidArgument("say what to undo: by robot or by time");
  if (since && until && *until <= *since) return InvalidArgument("until must be later than since");
  return absl::OkStatus();
}

absl::StatusOr<UndoneAdditions> UndoAdditions(OpenMap& map, const AdditionFilter& filter,
                                              const Limits& limits) {
  const auto matches = [&](const std::string& robot, Timestamp time) {
    return (!filter.robot || robot == *filter.robot) && (!filter.since || time >= *filter.since) &&
           (!filter.until || time < *filter.until);
  };
  for (Offer& offer : map.inbox().Take()) {
    if (!matches(offer.robot, offer.time)) map.inbox().Add(std::move(offer));
  }
  UndoneAdditions undone;
  RETURN_IF_ERROR(CommitLayoutEdit(map, limits, [&](LayoutEdit& edit, ChangeSet&) {
    std::set<PlaceId> left;
    undone.views = std::erase_if(edit.views, [&](const auto& entry) {
      const StoredView& stored = entry.second;
      const std::optional<std::string>& robot = edit.passes.at(stored.view.pass).refreshed_by;
      if (!robot || !matches(*robot, stored.added_time)) return false;
      left.insert(stored.view.place);
      return true;
    });
    RemoveEmptiedPlaces(std::move(left), edit);
    edit.is_removal = true;
    return absl::OkStatus();
  }));
  const LandmarkFilter landmarks{.added_by = filter.robot,
                                 .added_since = filter.since.value_or(Timestamp::min()),
                                 .added_until = filter.until};
  ASSIGN_OR_RETURN(undone.landmarks, DeleteLandmarks(map, landmarks));
  return undone;
}

}  // namespace wayfix
