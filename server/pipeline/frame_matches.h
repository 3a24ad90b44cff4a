// The matches that a frame's verdict rests on, for showing to people.
#pragma once

#include <optional>
#include <vector>

#include "server/pipeline/frame_answer.h"
#include "server/pipeline/map_snapshot.h"
#include "server/place/views/alignment.h"

namespace wayfix {

struct Conclusion;
struct Perception;

// Matches between a frame and one view, in the pixels of each.
struct ViewMatches {
  struct Match {
    cv::Point2f in_frame;
    std::optional<cv::Point2f> in_view;  // None for a point that the view does not show.
    bool inlier = true;
    float weight = 1;  // Less for a patch that is common in the map.
  };

  ViewId view;  // None for a pose that lies at no keyframe.
  cv::Size view_size;
  std::vector<Match> matches;
};

// Keeping the matches is free, since they are moved here as the stages left them. They are
// converted to pixels only on request.
class FrameMatches {
 public:
  FrameMatches() = default;
  // Moves the matches out of the first two arguments. `answer` is the conclusion's.
  FrameMatches(Perception& seen, Conclusion& conclusion, const FrameAnswer& answer,
               const MapSnapshot& map);

  // The inliers of the frame's pose or, failing that, of the likeliest pose that was turned down.
  // Each is paired with where the nearest keyframe shows that point of the map.
  std::optional<ViewMatches> OfPoints(const FrameAnswer& answer, const MapSnapshot& map) const;

  // The patches that aligned the frame with its closest view, or else with the most similar one.
  std::optional<ViewMatches> OfPatches(const MapSnapshot& map) const;

 private:
  std::optional<PoseHypothesis> refused_pose_;
  std::optional<Alignment> alignment_;
  ViewId aligned_view_;
  Warp warp_;
  cv::Size size_;
  std::optional<Pinhole> pinhole_;
};

}  // namespace wayfix
