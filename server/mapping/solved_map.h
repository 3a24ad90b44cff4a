#pragma once

#include <map>
#include <span>
#include <vector>

#include "server/mapping/pass_summary.h"
#include "server/mapping/solved_view.h"
#include "server/structure/structure.h"

namespace wayfix {

// What mapping found for a model's views, except the points, which are stored in parts.
struct SolvedMap {
  // In the frame of the poses of `model_views`.
  std::vector<Keyframe> Keyframes(std::span<const View> model_views) const;
  // One summary for each pass among `model_views`, sorted by pass.
  std::vector<PassSummary> Summarize(std::span<const View> model_views) const;

  // Drops what no longer holds now that the views, both lists by id, have changed. A view is
  // forgotten if it has left, or has another calibration or pose. A verdict is forgotten if its
  // pass has a new or changed view. Poses that all moved as one were realigned, and count as
  // unchanged.
  void ForgetChanged(std::span<const View> before, std::span<const View> now);

  std::map<PassId, PassVerdict> verdicts;  // Of every pass with a view that IsMappable.
  SolvedViews views;                       // Those views, unless their pass is contradicted.
};

}  // namespace wayfix
