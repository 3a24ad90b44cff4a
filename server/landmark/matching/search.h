// The two ways of looking for the landmarks of a scope in a frame.
#pragma once

#include <vector>

#include "server/landmark/matching/frame_motion.h"
#include "server/landmark/matching/verification.h"
#include "server/landmark/regions.h"
#include "server/landmark/scope.h"

namespace wayfix {

// A landmark that should be in the frame and was not found.
struct Absence {
  const Landmark* landmark = nullptr;
  Affine image_from_landmark;  // Where it should be.
  bool tracked = false;        // Expected from the last frame; otherwise from a neighbour.
  int neighbour_inliers = 0;   // Those of its best matched neighbour; 0 if none was found.
  double unseen_s = 0;         // Up to the last frame, if tracked.
};

struct LandmarkSearch {
  std::vector<Sighting> sightings;  // At most one for a landmark.
  std::vector<Absence> absences;
  int frames_to_cover = 1;  // How many frames in a row search the whole scope.
};

// Follows the landmarks of the last frame, screens the rest of the scope, then looks beside each
// one found for its neighbours. Attention plays no part.
LandmarkSearch SearchTopDown(const LandmarkContext& context, const Scope& scope,
                             const FrameIndex& index, const FrameMotion& motion);

// The paper's way (§3.1.4): each region is compared with every landmark, mask against mask, and
// recognises the best. Removes the regions that did.
LandmarkSearch SearchBottomUp(const LandmarkContext& context, const Scope& scope,
                              const FrameIndex& index, std::vector<Region>& regions);

}  // namespace wayfix
