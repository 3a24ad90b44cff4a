#include "server/engine/edits/place_split.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "server/engine/edits/layout_edit.h"
#include "server/training/divide_place.h"
#include "server/training/visits.h"

namespace wayfix {
namespace {

std::vector<View> AllViews(const LayoutEdit& edit) {
  std::vector<View> views;
  views.reserve(edit.views.size());
  for (const auto& [id, stored] : edit.views) views.push_back(stored.view);
  return views;
}

// The two places that one has become.
class Parts {
 public:
  Parts(PlaceId kept, PlaceId added, std::span<const View> views) : kept_(kept), added_(added) {
    for (const View& view : views) {
      if (view.place == added) added_views_.insert(view.id);
      if (view.map_from_camera && (view.place == kept || view.place == added)) {
        spots_.emplace_back(view.map_from_camera->translation, view.place);
      }
    }
  }

  bool added_is_posed() const { return std::ranges::count(spots_, added_, &Spot::second) > 0; }

  // That of the nearest posed view.
  PlaceId At(const cv::Vec3d& point) const {
    const auto nearest = std::ranges::min_element(
        spots_, {}, [&](const Spot& spot) { return cv::norm(spot.first - point); });
    return nearest == spots_.end() ? kept_ : nearest->second;
  }

  PlaceId Of(const Landmark& landmark) const {
    if (landmark.place != kept_) return landmark.place;
    if (landmark.position) return At(*landmark.position);
    return added_views_.contains(landmark.view) ? added_ : kept_;
  }

 private:
  using Spot = std::pair<cv::Vec3d, PlaceId>;

  PlaceId kept_;
  PlaceId added_;
  std::vector<Spot> spots_;
  std::set<ViewId> added_views_;
};

// An outline becomes cells of the grid or, without a grid, gives way to the nearest posed view.
void ShareArea(PlaceId kept, const Parts& parts, Topology& topology) {
  std::vector<cv::Point2d>& outline = topology.places.at(kept).outline;
  if (topology.grid && (!outline.empty() || !topology.grid->places.empty())) {
    const PlaceFinder finder(std::make_shared<const Topology>(topology), {});
    Grid grid = *topology.grid;
    grid.places.resize(grid.occupancy.size());
    for (std::size_t cell = 0; cell < grid.places.size(); ++cell) {
      const cv::Vec3d center = grid.CenterOf(cell);
      if (finder.PlaceAt(center) == kept) grid.places[cell] = parts.At(center).value;
    }
    topology.grid = std::make_shared<const Grid>(std::move(grid));
  }
  outline.clear();
}

// A neighbour goes to the parts from which a pass reaches it, or to both if none does.
void ShareNeighbours(PlaceId kept, PlaceId added, std::span<const View> views, LayoutEdit& edit) {
  const auto crossings = FindCrossings(views);
  for (const PlaceId other : std::exchange(edit.topology.places.at(kept).neighbours, {})) {
    std::erase(edit.topology.places.at(other).neighbours, kept);
    const bool from_kept = crossings.contains({kept, other});
    const bool from_added = crossings.contains({added, other});
    if (from_kept || !from_added) edit.Link(kept, other);
    if (from_added || !from_kept) edit.Link(added, other);
  }
  edit.Link(kept, added);
}

absl::Status Split(const OpenMap& map, const PlaceSplit& split, LayoutEdit& edit) {
  ASSIGN_OR_RETURN(const PlaceId kept, edit.FindPlace(split.place));
  if (edit.FindPlace(split.new_name).ok()) {
    return AlreadyExists("there is already a place '{}'; the new one needs a name of its own",
                         split.new_name);
  }
  const auto first = edit.views.find(split.first_view);
  if (split.first_view && (first == edit.views.end() || first->second.view.place != kept)) {
    return NotFound("place '{}' has no view {}", split.place, split.first_view.value);
  }
  const auto read_pixels = [&](ViewId id) {
    return ReadPixels(map.store().records(), map.id(), edit.views.at(id));
  };
  const auto moved = DividePlace(AllViews(edit), kept, split.first_view, read_pixels);
  RETURN_IF_ERROR(WithContext(moved.status(), fmt::format("place '{}'", split.place)));

  const PlaceId added =
      split.new_name.empty() ? edit.AddUnnamedPlace() : edit.FindOrAddPlace(split.new_name);
  for (const ViewId id : *moved) edit.views.at(id).view.place = added;
  const std::vector<View> views = AllViews(edit);
  const Parts parts(kept, added, views);
  if (parts.added_is_posed()) ShareArea(kept, parts, edit.topology);
  ShareNeighbours(kept, added, views, edit);
  edit.refile = [parts](const Landmark& landmark) { return parts.Of(landmark); };
  return absl::OkStatus();
}

}  // namespace

absl::Status SplitPlace(OpenMap& map, const PlaceSplit& split, const Limits& limits) {
  if (!split.new_name.empty()) RETURN_IF_ERROR(limits.CheckName("the new name", split.new_name));
  return CommitLayoutEdit(map, limits,
                          [&](LayoutEdit& edit, ChangeSet&) { return Split(map, split, edit); });
}

}  // namespace wayfix
