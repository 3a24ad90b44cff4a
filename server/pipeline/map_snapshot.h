#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "server/map/place_finder.h"
#include "server/model/model.h"

namespace wayfix {

// The state of a map, apart from its landmarks, that one frame uses throughout. Only the model may
// be null.
struct MapSnapshot {
  std::shared_ptr<const Topology> topology;
  std::unordered_map<std::string, PlaceId> places_by_name;
  std::shared_ptr<const PlaceFinder> place_finder;
  std::shared_ptr<const Model> model;

  // Empty for the unplaced shard, and for a place that has been removed.
  const std::string& NameOf(PlaceId id) const {
    static const std::string kNone;
    const Place* place = topology->Find(id);
    return place == nullptr ? kNone : place->name;
  }

  // Whether training made the map's frame, so that its poses mean nothing to another localizer.
  bool solved_frame() const { return model && model->solved_frame(); }

  // Null unless the model has that view.
  const View* FindView(ViewId id) const { return model ? model->FindView(id) : nullptr; }
};

}  // namespace wayfix
