#pragma once

#include <memory>
#include <span>
#include <vector>

#include "server/geometry/correspondence.h"
#include "server/geometry/frame_index.h"
#include "server/pose/pose_options.h"
#include "server/pose/reference_views.h"

namespace wayfix {

// A reference view whose points have been read from the model.
struct LoadedReference {
  ReferenceView reference;
  std::shared_ptr<const ViewPoints> points;

  const Keyframe& view() const { return *reference.view; }
  const PointSet& set() const { return reference.Of(*points); }
};

// The result of guided matching.
struct GuidedMatches {
  // One at most for each keypoint and for each track.
  std::vector<Correspondence> matches;
  // By feature of the frame: the keyframe whose point it matched. Null for a feature without a
  // match, or with a landmark's.
  std::vector<const Keyframe*> sources;
  std::vector<LoadedReference> references;  // Those that were matched.
  std::vector<cv::Point2f> expected;        // Where their points should appear, found or not.
};

// Matches points to one frame, whose index must outlive it.
class PointMatcher {
 public:
  PointMatcher(const FrameIndex& index, const Pinhole& pinhole, const PoseOptions& options);

  // Matches the reference view's points against all of the frame's features, without a pose. Each
  // gets one match at most, and the most distinctive matches come first.
  std::vector<Correspondence> MatchByDescriptor(const LoadedReference& reference) const;

  // Matches each point against only the features that lie where the pose puts it, at the expected
  // scale and angle. It goes through `references` until it has enough. `landmarks` get the
  // keypoints that are left.
  GuidedMatches MatchByPose(std::span<const LoadedReference> references,
                            std::span<const Correspondence> landmarks,
                            const Rigid3& camera_from_map) const;

 private:
  const FrameIndex& index_;
  const Features& features_;
  Pinhole pinhole_;
  PoseOptions options_;
};

}  // namespace wayfix
