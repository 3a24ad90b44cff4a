#pragma once

#include <map>
#include <optional>
#include <vector>

#include "server/map/landmark.h"
#include "server/map/posed_views.h"
#include "server/store/layout_records.h"

namespace wayfix {

// What an edit does to a map's posed views, and so to the landmarks anchored to them.
class ViewChanges {
 public:
  using Views = std::map<ViewId, StoredView>;

  ViewChanges(const Views& before, const Views& after);

  bool adds_views() const { return adds_views_; }
  bool moves_views() const { return moves_views_; }
  bool removes_views() const { return removes_views_; }

  const PosedViews& views_before() const { return before_; }

  // The landmark after the edit. It moves with its view. If that is removed it stays where it is,
  // and is anchored to the most similar view that is left.
  Landmark Follow(Landmark landmark) const;

 private:
  struct Change {
    PassId pass;
    Rigid3 map_from_camera;
    ViewId successor;  // Itself, or the same image stored anew. None if it is removed.
    std::optional<Rigid3> new_from_old;  // Absent if it stays.
  };

  std::optional<Rigid3> CorrectionAround(int index, const cv::Vec3d& position) const;

  PosedViews before_;
  PosedViews after_;
  std::vector<Change> changes_;  // For each posed view before the edit, pass by pass and in order.
  std::map<ViewId, int> index_of_;
  bool adds_views_ = false;
  bool moves_views_ = false;
  bool removes_views_ = false;
};

}  // namespace wayfix
