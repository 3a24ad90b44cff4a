#include "server/engine/edits/place_edits.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "common/bounds.h"
#include "server/engine/edits/layout_edit.h"

namespace wayfix {
namespace {

absl::Status Validate(const TopologyPlan& plan, const Limits& limits) {
  RETURN_IF_ERROR(CheckCount("places", plan.places.size(), limits.places));
  std::set<std::string_view> names;
  for (const auto& [name, outline, neighbours] : plan.places) {
    RETURN_IF_ERROR(limits.CheckName("a place's name", name));
    if (!names.insert(name).second) return InvalidArgument("place '{}' is listed twice", name);
    const auto finite = [](const cv::Point2d& corner) {
      return cv::norm(corner) <= kFarthestPositionM;
    };
    if ((!outline.empty() && outline.size() < 3) || !std::ranges::all_of(outline, finite)) {
      return InvalidArgument("the outline of '{}' must have three or more finite corners", name);
    }
  }
  if (!plan.grid) return absl::OkStatus();
  RETURN_IF_ERROR(plan.grid->Validate());
  if (std::ranges::any_of(plan.grid->places,
                          [&](auto cell) { return cell > plan.places.size(); })) {
    return InvalidArgument("a cell of the grid names a place past the {} given",
                           plan.places.size());
  }
  return absl::OkStatus();
}

absl::Status Apply(const TopologyPlan& plan, LayoutEdit& edit) {
  std::vector<PlaceId> ids = {{}};  // As the grid counts them.
  for (const TopologyPlan::Entry& entry : plan.places) {
    ids.push_back(edit.FindOrAddPlace(entry.name));
    edit.topology.places.at(ids.back()).outline = entry.outline;
  }
  const std::set<PlaceId> given(ids.begin() + 1, ids.end());
  for (const PlaceId id : given) {
    std::erase_if(edit.topology.places.at(id).neighbours,
                  [&](PlaceId neighbour) { return given.contains(neighbour); });
  }
  for (std::size_t i = 0; i < plan.places.size(); ++i) {
    for (const std::string& name : plan.places[i].neighbours) {
      const absl::StatusOr<PlaceId> neighbour = edit.FindPlace(name);
      if (!neighbour.ok()) {
        return InvalidArgument("'{}' has the neighbour '{}', which is not a place",
                               plan.places[i].name, name);
      }
      edit.Link(ids[i + 1], *neighbour);
    }
  }
  if (plan.grid) {
    Grid grid = *plan.grid;
    for (std::uint32_t& cell : grid.places) cell = ids[cell].value;
    edit.topology.grid = std::make_shared<const Grid>(std::move(grid));
  }
  return absl::OkStatus();
}

// A place has one outline. Those of merged places are kept as cells of the grid or, without a grid,
// give way to the nearest posed view.
void PoolOutlines(const std::map<PlaceId, PlaceId>& heirs, PlaceId into, LayoutEdit& edit) {
  const auto has_outline = [&](const auto& entry) {
    return !edit.topology.places.at(entry.first).outline.empty();
  };
  if (std::ranges::none_of(heirs, has_outline)) return;
  if (edit.topology.grid) {
    const PlaceFinder finder(std::make_shared<const Topology>(edit.topology), {});
    Grid grid = *edit.topology.grid;
    grid.places.resize(grid.occupancy.size());
    for (std::size_t cell = 0; cell < grid.places.size(); ++cell) {
      const PlaceId place = finder.PlaceAt(grid.CenterOf(cell));
      if (place == into || heirs.contains(place)) grid.places[cell] = into.value;
    }
    edit.topology.grid = std::make_shared<const Grid>(std::move(grid));
  } else {
    edit.topology.places.at(into).outline.clear();
  }
}

}  // namespace

absl::Status SetTopology(OpenMap& map, const TopologyPlan& plan, const Limits& limits) {
  RETURN_IF_ERROR(Validate(plan, limits));
  return CommitLayoutEdit(map, limits,
                          [&](LayoutEdit& edit, ChangeSet&) { return Apply(plan, edit); });
}

absl::Status RenamePlace(OpenMap& map, const std::string& place, const std::string& new_name,
                         const Limits& limits) {
  RETURN_IF_ERROR(limits.CheckName("the new name", new_name));
  return CommitLayoutEdit(map, limits, [&](LayoutEdit& edit, ChangeSet&) -> absl::Status {
    ASSIGN_OR_RETURN(const PlaceId id, edit.FindPlace(place));
    if (edit.FindPlace(new_name).value_or(id) != id) {
      return AlreadyExists("there is already a place '{}'; merge them to make them one", new_name);
    }
    edit.topology.places.at(id).name = new_name;
    return absl::OkStatus();
  });
}

absl::Status RemovePlace(OpenMap& map, const std::string& place, const Limits& limits) {
  return CommitLayoutEdit(map, limits, [&](LayoutEdit& edit, ChangeSet&) -> absl::Status {
    ASSIGN_OR_RETURN(const PlaceId id, edit.FindPlace(place));
    edit.RemovePlaces({{id, kUnplaced}});
    edit.is_removal = true;
    return absl::OkStatus();
  });
}

absl::Status MergePlaces(OpenMap& map, std::span<const std::string> places, const std::string& into,
                         const Limits& limits) {
  return CommitLayoutEdit(map, limits, [&](LayoutEdit& edit, ChangeSet&) -> absl::Status {
    ASSIGN_OR_RETURN(const PlaceId heir, edit.FindPlace(into));
    std::map<PlaceId, PlaceId> heirs;
    for (const std::string& name : places) {
      ASSIGN_OR_RETURN(const PlaceId id, edit.FindPlace(name));
      if (id != heir) heirs[id] = heir;
    }
    if (heirs.empty())
      return InvalidArgument("name a place other than '{}' to merge into it", into);
    PoolOutlines(heirs, heir, edit);
    edit.RemovePlaces(heirs);
    return absl::OkStatus();
  });
}

absl::Status RemoveViews(OpenMap& map, std::span<const ViewId> views,
                         std::span<const PassId> passes, const Limits& limits) {
  const std::set<ViewId> view_set(views.begin(), views.end());
  const std::set<PassId> pass_set(passes.begin(), passes.end());
  return CommitLayoutEdit(map, limits, [&](LayoutEdit& edit, ChangeSet&) -> absl::Status {
    for (const ViewId id : view_set) {
      if (!edit.views.contains(id)) return NotFound("the map has no view {}", id.value);
    }
    for (const PassId id : pass_set) {
      if (!edit.passes.contains(id)) return NotFound("the map has no pass {}", id.value);
    }
    std::erase_if(edit.views, [&](const auto& entry) {
      return view_set.contains(entry.first) || pass_set.contains(entry.second.view.pass);
    });
    edit.is_removal = true;
    return absl::OkStatus();
  });
}

}  // namespace wayfix
