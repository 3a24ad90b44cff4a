// Dense alignment. Where a frame and a view show one scene, many patches that are each other's
// nearest have moved the same way; elsewhere their displacements scatter.
#pragma once

#include <span>
#include <vector>

#include "server/place/views/patches.h"
#include "server/place/views/upright.h"

namespace wayfix {

// The patches of a frame that are matched: every other one, like the dark squares of a chessboard.
// Neighbours overlap by three quarters, so the rest would double the cost and add nothing.
struct Probes {
  explicit Probes(const Patches& frame);

  Patches patches;
};

class Alignment {
 public:
  // Two patches that are each other's nearest, in steps from each picture's centre.
  struct Match {
    cv::Point2f move() const { return in_view - in_frame; }

    cv::Point2f in_frame;
    cv::Point2f in_view;
    float weight = 0;  // The lesser of their rarities.
    float cosine = 0;  // Of their descriptors.
  };

  Alignment(const Probes& probes, const PackedPatches& view);

  std::span<const Match> matches() const { return matches_; }
  const PatchGrid& view_grid() const { return view_grid_; }
  // The displacement that most matches agree on, and their total weight.
  cv::Point2f shift() const { return shift_; }
  float peak_height() const { return peak_height_; }
  // Whether a match has moved by about `shift`.
  bool Agrees(const Match& match) const;

  // The logarithm of about how many rare patches agree on one displacement.
  float score() const { return score_; }

  // What the score would be if the frame's matched patches were moved by `warp`.
  float ScoreIfWarped(const Warp& warp) const;

  // The turn about the vertical, counter-clockwise, from the view's heading to the frame's. A step
  // to the left reads as a small turn to the left. If neither camera is calibrated, the view is
  // taken to be kAssumedFieldOfViewDeg wide.
  double HeadingOffsetRad() const;

 private:
  struct Peak {
    float height = 0;
    cv::Point2f shift;  // From the frame to the view.
  };

  Peak FindPeak(const Warp& warp) const;

  std::vector<Match> matches_;
  PatchGrid view_grid_;
  float focal_ = 0;  // In steps.
  cv::Point2f shift_;
  float peak_height_ = 0;
  float score_ = 0;
};

}  // namespace wayfix
