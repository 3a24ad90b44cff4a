#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "server/pipeline/map_snapshot.h"
#include "server/store/epoch.h"
#include "server/store/layout_records.h"
#include "server/store/model_records.h"

namespace wayfix {

// A map as it stood at one moment, landmarks aside. Immutable once shared.
struct MapState : MapSnapshot {
  struct Pass : StoredPass {
    std::size_t views = 0;
  };

  // Whether views or places have changed since the model was trained.
  bool needs_training() const;
  // FailedPrecondition if views have moved since the model was trained. Its poses are then in
  // another frame than the landmarks.
  absl::Status CheckPosesAreTrained() const;
  // The damage or read error that there is, in words; otherwise empty.
  std::string Problem() const;
  // NotFound if there is no such place.
  absl::StatusOr<PlaceId> PlaceNamed(const std::string& name) const;

  Epoch epoch;
  Layout layout;
  Models models;
  std::size_t views = 0;
  std::map<PlaceId, std::size_t> views_in_place;
  std::map<PassId, Pass> passes;
  std::map<ViewId, ViewId> refreshed;  // The views that streams added, each with its spot.
  std::map<PlaceId, ViewId> newest_trained_view;

  absl::Status topology_damage;  // Nothing can be served.
  absl::Status view_damage;      // Nothing can be trained.
  absl::Status model_damage;     // The model is not served, and is trained again.
  // A failed read that says nothing about the data. The state is out of date or incomplete.
  absl::Status read_error;
};

// Reads again whatever `records`, a snapshot, has changed since `before`, which is null at first.
// Returns `before` itself if nothing has. After a read error the result is `before` with that error
// noted, or as much as could be read if `before` cannot serve.
std::shared_ptr<const MapState> ReadMapState(const RecordReader& records, MapId map,
                                             const PartReader& parts,
                                             std::shared_ptr<const MapState> before);

}  // namespace wayfix
