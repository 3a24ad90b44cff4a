#pragma once

#include <memory>
#include <span>
#include <vector>

#include "server/geometry/correspondence.h"
#include "server/geometry/frame_index.h"
#include "server/pose/pose_options.h"
#include "server/pose/vantages.h"

namespace wayfix {

// A vantage whose part of the model has been read.
struct LoadedVantage {
  Vantage vantage;
  std::shared_ptr<const ViewPoints> points;

  const Keyframe& view() const { return *vantage.view; }
  const PointSet& set() const { return vantage.Of(*points); }
};

// What was found of the points that a pose puts in the picture.
struct GuidedMatches {
  // One at most for each keypoint and for each track.
  std::vector<Correspondence> matches;
  // By feature of the frame: the keyframe whose point it matched. Null for a feature without a
  // match, or with a landmark's.
  std::vector<const Keyframe*> sources;
  std::vector<LoadedVantage> vantages;  // Those that were matched.
  std::vector<cv::Point2f> expected;    // Where their points should appear, found or not.
};

// Matches points to one frame, whose index must outlive it.
class PointMatcher {
 public:
  PointMatcher(const FrameIndex& index, const Pinhole& pinhole, const PoseOptions& options);

  // With no pose to go by: the vantage's points against all the frame's features, one for each at
  // most. The most distinctive matches come first.
  std::vector<Correspondence> MatchByLooks(const LoadedVantage& vantage) const;

  // With a pose: each point against only the features that lie where and as it should appear. It
  // goes through `vantages` until it has enough. `landmarks` get the keypoints that are left.
  GuidedMatches MatchByPose(std::span<const LoadedVantage> vantages,
                            std::span<const Correspondence> landmarks,
                            const Rigid3& camera_from_map) const;

 private:
  const FrameIndex& index_;
  const Features& features_;
  Pinhole pinhole_;
  PoseOptions options_;
};

}  // namespace wayfix
