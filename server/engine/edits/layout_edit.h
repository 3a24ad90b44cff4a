#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "server/engine/limits.h"
#include "server/engine/maps/open_map.h"

namespace wayfix {

class ViewChanges;

// A map's places, passes and views as plain values to change at will. Writing stores the
// difference.
class LayoutEdit {
 public:
  static absl::StatusOr<LayoutEdit> Read(const RecordReader& records, MapId map);

  // NotFound if there is none.
  absl::StatusOr<PlaceId> FindPlace(const std::string& name) const;
  PlaceId FindOrAddPlace(const std::string& name);
  // With a name of the form "place-N".
  PlaceId AddUnnamedPlace();
  void Link(PlaceId a, PlaceId b);
  // Each key goes. Its value gets its views, landmarks, cells and neighbours; if that is kUnplaced,
  // the views go too.
  void RemovePlaces(const std::map<PlaceId, PlaceId>& heirs);

  PassId AddPass(std::string recording);
  // Gives the view its id.
  void AddView(StoredView stored);

  // Passes left without views are dropped, and landmarks follow their views and places.
  absl::Status Write(const RecordReader& records, const Limits& limits, ChangeSet& change);

  // Whether training made the map's frame.
  bool solved_frame() const;

  // Of the layout that was read.
  Version version() const { return layout_.version; }
  ViewId last_view() const { return layout_.last_view; }
  // Whether the edit so far changes anything that training reads.
  bool calls_for_training() const;
  std::uint64_t revision() const { return layout_.revision + (calls_for_training() ? 1 : 0); }

  Topology topology;
  std::map<ViewId, StoredView> views;
  std::map<PassId, StoredPass> passes;
  bool is_removal = false;  // Lets the edit through on a full disk.
  bool by_server = false;   // Refreshing or training makes the edit, and not a person.
  // Set if the whole map's frame moves. Every landmark then does, whichever view anchors it.
  std::optional<Rigid3> new_from_old;
  // If set, gives the place that each landmark is to be filed under.
  std::function<PlaceId(const Landmark&)> refile;

 private:
  absl::Status MoveLandmarks(const RecordReader& records, const ViewChanges& view_changes,
                             ChangeSet& change) const;
  Landmark Moved(Landmark landmark, const ViewChanges& view_changes) const;

  Layout layout_;
  std::unordered_map<std::string, PlaceId> places_by_name_;
  std::map<PlaceId, PlaceId> heirs_;
  Topology old_topology_;
  std::map<ViewId, StoredView> old_views_;
  std::map<PassId, StoredPass> old_passes_;
};

using EditLayout = std::function<absl::Status(LayoutEdit&, ChangeSet&)>;

// Commits what `edit` does, running it again after a conflict.
absl::Status CommitLayoutEdit(OpenMap& map, const Limits& limits, const EditLayout& edit);

}  // namespace wayfix
