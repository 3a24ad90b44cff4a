#include "server/engine/edits/landmark_naming.h"

#include <utility>
#include <vector>

#include "server/engine/clock.h"
#include "server/engine/edits/edit_commit.h"
#include "server/landmark/from_box.h"
#include "server/store/landmark_records.h"
#include "server/structure/structure.h"

namespace wayfix {
namespace {

// All of them are in a map's description, and each is sought in every frame of its place.
constexpr std::size_t kMaxNamedLandmarks = 1000;

// Every naming rewrites the counter of landmark ids, so two that race for a name conflict.
// `id` is the landmark that is to have the name; none asks for a new id.
absl::StatusOr<LandmarkId> ClaimName(const RecordReader& records, const std::string& name,
                                     LandmarkId id, ChangeSet& change) {
  ASSIGN_OR_RETURN(std::vector<Landmark> others, ReadNamedLandmarks(records, change.map));
  std::erase_if(others, [id](const Landmark& other) { return other.id == id; });
  for (const Landmark& other : others) {
    if (other.name != name) continue;
    return AlreadyExists(R"(landmark {} is already called "{}")", other.id.value, name);
  }
  if (others.size() >= kMaxNamedLandmarks) {
    return ResourceExhausted("the map has {} named landmarks, which is the limit", others.size());
  }
  ASSIGN_OR_RETURN(const LandmarkId next, ReserveLandmarkIds(records, id ? 0 : 1, change));
  return id ? id : next;
}

// A view that training found to contradict its pose is no keyframe, and places nothing.
absl::Status FillInGeometry(const View& view, const MapState& state, BoxedView& boxed) {
  constexpr float kMaxRangeSigmaShare = 0.1F;
  if (state.FindView(view.id) == nullptr) {
    boxed.map_from_camera = view.map_from_camera;
    return absl::OkStatus();
  }
  const Structure& structure = state.model->structure();
  const Keyframe* keyframe = structure.Find(view.id);
  if (keyframe == nullptr) return absl::OkStatus();
  const Pinhole& pinhole =
      boxed.frame.pinhole.emplace(keyframe->pinhole.Resized(boxed.frame.grey.size()));
  boxed.map_from_camera = keyframe->map_from_camera;
  ASSIGN_OR_RETURN(const auto points, structure.Points(*keyframe));
  for (const ViewPoint& point : points->seen.points) {
    if (point.range_sigma_share > kMaxRangeSigmaShare) continue;
    const cv::Vec3d position = point.position;
    boxed.points.push_back({pinhole.Project(position), keyframe->map_from_camera * position});
  }
  return absl::OkStatus();
}

absl::StatusOr<LandmarkChanges::Addition> MakeFromView(const RecordReader& records, OpenMap& map,
                                                       ViewId id, const cv::Rect& box) {
  ASSIGN_OR_RETURN(const auto views, ReadViews(records, map.id(), id, 1));
  if (views.empty() || views.front().view.id != id) {
    return NotFound("the map has no view {}", id.value);
  }
  const View& view = views.front().view;
  map.Refresh();
  const std::shared_ptr<const MapState> state = map.state();
  RETURN_IF_ERROR(state->CheckPosesAreTrained());

  BoxedView boxed{.box = box};
  ASSIGN_OR_RETURN(const ViewPixels pixels, ReadPixels(records, map.id(), views.front()));
  ASSIGN_OR_RETURN(boxed.frame, DecodeView(view, pixels, {}));
  RETURN_IF_ERROR(FillInGeometry(view, *state, boxed));
  ASSIGN_OR_RETURN(LandmarkChanges::Addition addition, LandmarkFromBox(boxed));
  Landmark& landmark = addition.landmark;
  landmark.place = landmark.seen_from = view.place;
  if (landmark.position && view.map_from_camera) landmark.view = id;
  return addition;
}

}  // namespace

absl::StatusOr<LandmarkId> AddLandmark(OpenMap& map, const std::string& name, ViewId view,
                                       const cv::Rect& box, const Limits& limits) {
  RETURN_IF_ERROR(limits.CheckName("the landmark's name", name));
  LandmarkId id;
  RETURN_IF_ERROR(
      CommitEdit(map, [&](const RecordReader& records, ChangeSet& change) -> absl::Status {
        // The view's place and pose must still hold when this is committed.
        RETURN_IF_ERROR(change.ReadAndExpect(records, Key(map.id(), Kind::kLayout)).status());
        ASSIGN_OR_RETURN(id, ClaimName(records, name, {}, change));
        ASSIGN_OR_RETURN(LandmarkChanges::Addition addition, MakeFromView(records, map, view, box));
        Landmark& landmark = addition.landmark;
        landmark.id = id;
        landmark.name = name;
        landmark.added_time = UnixNow();
        landmark.persistence.See(landmark.added_time);
        return WriteLandmarkChanges(records, {.additions = {addition}}, UnixNow(), change);
      }));
  return id;
}

absl::Status NameLandmark(OpenMap& map, LandmarkId id, const std::string& name, bool accept_move,
                          const Limits& limits) {
  if (!name.empty()) RETURN_IF_ERROR(limits.CheckName("the landmark's name", name));
  return CommitEdit(map, [&](const RecordReader& records, ChangeSet& change) -> absl::Status {
    ASSIGN_OR_RETURN(std::optional<Landmark> before, FindLandmark(records, map.id(), id));
    if (!before) return NotFound("landmark {} has been forgotten or deleted", id.value);
    if (!name.empty()) RETURN_IF_ERROR(ClaimName(records, name, id, change).status());
    Landmark after = *before;
    if (accept_move) {
      ASSIGN_OR_RETURN(before->looks, ReadLooks(records, map.id(), id));
      after = WithoutPosition(*before);
      after.neighbours.clear();
      after.place = kUnplaced;
      after.persistence.See(UnixNow());
    }
    after.name = name;
    if (accept_move || !after.named()) after.condition = Landmark::Condition::kPresent;
    return WriteLandmarkChanges(records, {.updates = {{*before, after}}}, UnixNow(), change);
  });
}

}  // namespace wayfix
