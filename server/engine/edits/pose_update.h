#pragma once

#include <vector>

#include "server/engine/edits/layout_edit.h"

namespace wayfix {

// What one upload's poses and odometry do to a map's. Given poses never enter a frame that training
// made, and solved poses are marked as outdated when what they rest on changes.
class PoseUpdate {
 public:
  explicit PoseUpdate(LayoutEdit& edit) : edit_(edit), solved_frame_(edit.solved_frame()) {}

  // First, for every view of the upload. Corrected poses replace all the old ones, also of frames
  // that they no longer reach, and so does odometry.
  void Expect(const View& sent);

  // For an image that is new to the map.
  void Admit(View& sent) const;
  // For one that it has. `other_pixels` says that its range or calibration has changed.
  void Update(const View& sent, bool other_pixels, View& kept);

  // Last.
  void Finish();

 private:
  LayoutEdit& edit_;
  bool solved_frame_;
  bool brings_poses_ = false;
  bool brings_odometry_ = false;
  std::vector<View> moved_;  // Views whose given poses changed, as they were.
};

}  // namespace wayfix
