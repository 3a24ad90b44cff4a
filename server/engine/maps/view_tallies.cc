#include "server/engine/maps/view_tallies.h"

#include <utility>

#include "server/geometry/position_sigma.h"

namespace wayfix {
namespace {

// None if the camera is too far from every view for a miss to say anything about one.
ViewId ViewAt(const Rigid3& map_from_camera, const MapSnapshot& map) {
  constexpr double kNearM = 2;
  const View* view = map.FindView(map.place_finder->views().MostLike(map_from_camera));
  const bool near =
      view != nullptr && view->map_from_camera &&
      cv::norm(view->map_from_camera->translation - map_from_camera.translation) <= kNearM;
  return near ? view->id : ViewId{};
}

}  // namespace

void FrameTally::Add(const FrameTally& other, double weight) {
  frames += weight * other.frames;
  fixes += weight * other.fixes;
  poses_sought += weight * other.poses_sought;
  poses += weight * other.poses;
}

void ViewTallies::Count(const FrameAnswer& answer, bool pose_sought,
                        const std::optional<Rigid3>& base_from_camera, const MapSnapshot& map) {
  // A tracked pose that is less certain could be in the next aisle.
  constexpr double kMaxSigmaM = 1;
  if (!map.model) return;
  const bool fix = answer.place.status == FrameStatus::kLocalized;
  const FrameTally frame{.frames = 1,
                         .fixes = fix ? 1.0 : 0.0,
                         .poses_sought = pose_sought ? 1.0 : 0.0,
                         .poses = answer.pose ? 1.0 : 0.0};
  if (fix) return Add(answer.place.candidates.front().view, frame, 1, *map.model);
  if (answer.tracked && PositionSigma(answer.tracked->map_from_base) <= kMaxSigmaM) {
    const Rigid3 map_from_camera =
        answer.tracked->map_from_base.pose * base_from_camera.value_or(Rigid3{});
    return Add(ViewAt(map_from_camera, map), frame, 1, *map.model);
  }
  for (const Candidate& candidate : answer.place.candidates) {
    Add(candidate.view, frame, candidate.probability, *map.model);
  }
}

void ViewTallies::Add(ViewId view, const FrameTally& frame, double weight, const Model& model) {
  if (!view) return;
  const std::lock_guard lock(mutex_);
  if (std::exchange(model_version_, model.version()) != model.version()) {
    std::erase_if(tallies_, [&](const auto& entry) { return !model.FindView(entry.first); });
  }
  FrameTally& tally = tallies_[view];
  if (const double excess = tally.frames + weight - kRecentFrames; excess > 0) {
    tally.Add(FrameTally(tally), -excess / tally.frames);
  }
  tally.Add(frame, weight);
}

std::unordered_map<ViewId, FrameTally> ViewTallies::ByView() const {
  const std::lock_guard lock(mutex_);
  return tallies_;
}

}  // namespace wayfix
