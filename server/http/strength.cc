#include "server/http/strength.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "server/http/floor_plan.h"
#include "server/http/json.h"

namespace wayfix {
namespace {

// A long route's grades are sent as one text, with a letter for each view.
enum Grade : char { kUntried = '.', kStrong = 'S', kWeak = 'W', kStale = 'X' };

// Some views, with the frames that were taken near them.
struct Area {
  void Add(const Area& other) {
    tally.Add(other.tally);
    has_keyframe = has_keyframe || other.has_keyframe;
  }

  Grade OfFixes(bool stale) const { return GradeOf(tally.fixes, tally.frames, stale); }
  // Where the structure has no points, no frame is needed to know that poses are weak.
  Grade OfPoses(bool stale) const {
    const Grade grade = GradeOf(tally.poses, tally.poses_sought, stale);
    return grade == kUntried && !has_keyframe ? kWeak : grade;
  }

  static Grade GradeOf(double successes, double frames, bool stale) {
    constexpr double kEnoughFrames = 1;
    constexpr double kStrongShare = 0.75;
    if (stale) return kStale;
    if (frames < kEnoughFrames) return kUntried;
    return successes >= kStrongShare * frames ? kStrong : kWeak;
  }

  FrameTally tally;
  bool has_keyframe = false;
};

// Pools each view with those around it, since one view has too few frames to judge by.
class Neighbourhoods {
 public:
  explicit Neighbourhoods(double cell_m) : cell_m_(cell_m) {}

  void Add(const Rigid3& map_from_camera, const Area& area) {
    cells_[CellOf(map_from_camera)].Add(area);
  }

  // The view's cell and the eight around it.
  Area Around(const Rigid3& map_from_camera) const {
    const auto [column, row] = CellOf(map_from_camera);
    Area around;
    for (int k = 0; k < 9; ++k) {
      const auto cell = cells_.find({column + k % 3 - 1, row + k / 3 - 1});
      if (cell != cells_.end()) around.Add(cell->second);
    }
    return around;
  }

 private:
  using Cell = std::pair<std::int64_t, std::int64_t>;

  Cell CellOf(const Rigid3& pose) const {
    return {std::llround(pose.translation[0] / cell_m_),
            std::llround(pose.translation[1] / cell_m_)};
  }

  double cell_m_;
  std::map<Cell, Area> cells_;
};

Json PlaceStrengthJson(const std::string& name, const Area& area, bool stale) {
  const FrameTally& tally = area.tally;
  Json json = {{"name", name},
               {"fixes", std::string(1, area.OfFixes(stale))},
               {"poses", std::string(1, area.OfPoses(stale))}};
  if (tally.frames >= 1) json["fix_share"] = tally.fixes / tally.frames;
  if (tally.poses_sought >= 1) json["pose_share"] = tally.poses / tally.poses_sought;
  return json;
}

}  // namespace

std::string StrengthJson(OpenMap& map) {
  constexpr double kLeastCellM = 0.6;
  const std::shared_ptr<const MapState> state = map.state();
  const std::span<const View> views =
      state->model ? state->model->views() : std::span<const View>();
  std::set<PlaceId> stale;
  for (const auto& [place, share] : map.health().RecentMatchShares(*state)) {
    if (share < PlaceHealth::kLowShare) stale.insert(place);
  }

  std::unordered_map<ViewId, FrameTally> tallies = map.tallies().ByView();
  Neighbourhoods neighbourhoods(std::max(kLeastCellM, MedianStep(views)));
  std::map<PlaceId, Area> places;
  for (const View& view : views) {
    const Area area{tallies[view.id], state->model->structure().Find(view.id) != nullptr};
    places[view.place].Add(area);
    if (view.map_from_camera) neighbourhoods.Add(*view.map_from_camera, area);
  }

  std::string fixes;
  std::string poses;
  for (const View& view : views) {
    if (!view.map_from_camera) continue;
    const Area around = neighbourhoods.Around(*view.map_from_camera);
    fixes.push_back(around.OfFixes(stale.contains(view.place)));
    poses.push_back(around.OfPoses(stale.contains(view.place)));
  }
  Json json = {{"fixes", fixes}, {"poses", poses}, {"places", Json::array()}};
  for (const auto& [id, place] : state->topology->places) {
    json["places"].push_back(PlaceStrengthJson(place.name, places[id], stale.contains(id)));
  }
  return ToText(json);
}

}  // namespace wayfix
