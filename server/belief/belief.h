#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "server/belief/distribution.h"
#include "server/belief/likelihood.h"

namespace wayfix {

// Where a stream is, from all its cameras. A value; a new one knows nothing. It survives a change
// of model. Each frame is Expect, then Absorb.
class Belief {
 public:
  // Returns where the camera may be, before its picture is considered. `code` is null for a frame
  // that shows nothing, and `pose_belief` if the robot sent none.
  const Distribution& Expect(const Frame& frame, const FrameCode* code,
                             const PoseBelief* pose_belief, const ViewIndex& index,
                             const Topology& topology);

  // `comparisons` are judged, and were made under `warp`.
  void Absorb(int camera, const FrameCode& code, std::span<const Comparison> comparisons,
              const Warp& warp, const ViewIndex& index);

  const Distribution& distribution() const { return distribution_; }

  // Whether it rests on one picture at most.
  bool is_new() const { return pictures_ <= 1; }

  // Whether the last picture was so like the one before that it added nothing.
  bool saw_a_repeat() const { return use_ != Use::kAdd; }

  // What last made the camera's pictures like the map's.
  Warp WarpOf(int camera) const;

 private:
  struct CameraState {
    std::optional<ViewCode> last_evidence;  // The last frame that was not a repeat.
    Warp warp;
    std::optional<Timestamp> capture_time;
    double usual_margin = 0;  // See Reading.
    double interval_s = 0;    // Its usual one; 0 until known.
    double sight = 0;         // How often it has lately recognised the map, from 0 to 1.
  };

  // What becomes of a frame's evidence.
  enum class Use { kAdd, kReplaceLast, kIgnore };

  double FramesSinceLast(const Frame& frame);
  double TrustIn(int camera) const;

  Distribution distribution_;
  // As it was before the last evidence, and before the pose belief that came with it.
  Distribution before_evidence_;
  std::vector<WeightedPlace> pose_belief_;  // The one that `distribution_` is weighted by.
  std::map<int, CameraState> cameras_;
  std::optional<int> last_camera_;  // That gave the last evidence.
  std::optional<Timestamp> capture_time_;
  Use use_ = Use::kAdd;
  int pictures_ = 0;  // That were added as evidence; counted up to 2.
};

}  // namespace wayfix
