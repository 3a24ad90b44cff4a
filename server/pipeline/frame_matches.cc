#include "server/pipeline/frame_matches.h"

#include <algorithm>
#include <utility>

#include "server/pipeline/pipeline.h"

namespace wayfix {

FrameMatches::FrameMatches(Perception& seen, Conclusion& conclusion, const FrameAnswer& answer,
                           const MapSnapshot& map)
    : size_(seen.frame.grey.size()), pinhole_(seen.frame.pinhole) {
  if (!answer.pose && conclusion.poses && !conclusion.poses->hypotheses.empty()) {
    refused_pose_ = std::move(conclusion.poses->hypotheses.front());
  }
  auto* observation = std::get_if<PlaceObservation>(&seen.place);
  if (observation == nullptr || observation->comparisons.empty()) return;
  const auto view_of = [&](const Comparison& comparison) {
    return map.model->view_index()->IdOf(comparison.hit.view);
  };
  const std::vector<Candidate>& candidates = answer.place.candidates;
  std::vector<Comparison>& comparisons = observation->comparisons;
  const auto closest = std::ranges::find(
      comparisons, candidates.empty() ? ViewId{} : candidates.front().view, view_of);
  Comparison& shown = closest != comparisons.end() ? *closest : comparisons.front();
  alignment_ = std::move(shown.alignment);
  aligned_view_ = view_of(shown);
  warp_ = observation->warp;
}

std::optional<ViewMatches> FrameMatches::OfPoints(const FrameAnswer& answer,
                                                  const MapSnapshot& map) const {
  const std::optional<PoseHypothesis>& pose = answer.pose ? answer.pose : refused_pose_;
  if (!pose) return std::nullopt;
  ViewMatches found;
  for (const PointMatch& match : pose->points) found.matches.push_back({match.pixel});
  const Keyframe* keyframe = map.model ? NearestKeyframe(pose->map_from_camera.pose, map) : nullptr;
  if (keyframe == nullptr) return found;

  found.view = keyframe->id;
  found.view_size = keyframe->pinhole.size;
  const Rigid3 keyframe_from_map = keyframe->map_from_camera.Inverse();
  const cv::Rect2d picture({}, cv::Size2d(found.view_size));
  for (std::size_t i = 0; i < found.matches.size(); ++i) {
    const cv::Vec3d point = keyframe_from_map * pose->points[i].point;
    const cv::Point2d pixel = keyframe->pinhole.Project(point);
    if (point[2] > 0 && picture.contains(pixel)) found.matches[i].in_view = pixel;
  }
  return found;
}

std::optional<ViewMatches> FrameMatches::OfPatches(const MapSnapshot& map) const {
  const View* view = map.FindView(aligned_view_);
  if (!alignment_ || view == nullptr) return std::nullopt;
  // Without a calibration a view's size is not recorded, but its patches fill it to within a step.
  const PatchGrid& grid = alignment_->view_grid();
  ViewMatches found{.view = view->id,
                    .view_size = view->pinhole
                                     ? view->pinhole->size
                                     : cv::Size(grid.width + 1, grid.height + 1) * kPatchStepPx};
  const float focal_px = map.model->view_index()->encoder().focal_px();
  for (const Alignment::Match& match : alignment_->matches()) {
    found.matches.push_back(
        {UndoUpright(match.in_frame * kPatchStepPx, size_, pinhole_, focal_px, warp_),
         UndoUpright(match.in_view * kPatchStepPx, found.view_size, view->pinhole, focal_px, {}),
         alignment_->Agrees(match), match.weight});
  }
  return found;
}

}  // namespace wayfix
