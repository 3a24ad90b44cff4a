#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "server/model/model.h"
#include "server/training/train.h"
#include "tests/support/memory_part_store.h"

namespace wayfix::testing {

// A map in memory, to train on without a server.
struct ViewSet {
  // Appends a view to a pass, creating the place if it is new. A frame's pose is optional.
  void Add(const Frame& frame, PlaceId place, PassId pass,
           const std::optional<Rigid3>& map_from_camera = {});
  void RemovePlace(PlaceId place);

  TrainingInput Input(const Manifest* previous = nullptr) const;
  absl::StatusOr<std::shared_ptr<const Model>> Load(const Manifest& manifest) const;

  Topology topology;
  std::vector<View> views;
  std::map<ViewId, ViewPixels> pixels;
  std::shared_ptr<PartStore> parts = std::make_shared<MemoryPartStore>();
};

// One of a few real photographs, numbered from 1, seen through a window that pans across it as
// `pan` goes from 0 to 1.
Frame PanAcross(int photograph, double pan);

// A place for each of the first `places` photographs, with `views` views each, in one pass.
ViewSet PannedPlaces(int places, int views);

}  // namespace wayfix::testing
