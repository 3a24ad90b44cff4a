// How far matched points lie from where a hypothesis about the survey's geometry puts them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/pose_convention.h"
#include "common/trajectory.h"
#include "server/mapping/survey_check_pairs.h"

namespace wayfix {

// One interpretation of a pass's geometry. The default takes it as given, and ignores depth.
struct SurveyHypothesis {
  PoseConvention convention;
  double time_offset_s = 0;  // A picture's pose is the one stamped this much later.
  double focal_scale = 1;
  cv::Vec3d mount_turn_rad;  // Of the camera against its poses, about its own axes.
  std::optional<double> depth_scale;
};

// Scores hypotheses about one pass. A point on the ray `a` of one view, at the inverse distance r,
// lies towards R a + r t in the other. Depth gives r; without it, r >= 0 sweeps an arc from the
// point at infinity towards the epipole. A point's error is its angle from that point or arc, and a
// pair's is the median of its points'.
class SurveyMisfit {
 public:
  // Fewer pairs than this prove nothing.
  static constexpr std::size_t kLeastPairs = 5;

  // The views of `pass` are posed, and outlive this.
  SurveyMisfit(std::span<const View* const> pass, std::vector<CheckPair> pairs);

  // The pairs' mean error in radians, without the worst fifth, which may be false matches or span
  // a jump of the poses. Infinite if the hypothesis leaves too few pairs with poses or depth.
  double Of(const SurveyHypothesis& hypothesis) const;

  std::span<const CheckPair> pairs() const { return pairs_; }

 private:
  std::optional<Rigid3> PoseOf(const View& view, const SurveyHypothesis& hypothesis) const;

  Trajectory trajectory_;
  std::vector<CheckPair> pairs_;
};

}  // namespace wayfix
