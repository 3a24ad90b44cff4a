#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "server/geometry/frame_index.h"
#include "server/landmark/memory.h"

namespace wayfix {

// How a feature has moved since the camera's last frame.
enum class Motion : std::uint8_t {
  kUnmatched,
  kMatched,  // Found again, but nothing says whether it moved.
  kWithScene,
  kAgainstScene,
};

// What changed between a camera's last frame and this one.
struct FrameMotion {
  std::vector<FeatureMatch> matches;  // From the last frame's features.
  std::vector<Motion> of_feature;     // For each of this frame's.
  bool still = false;                 // The camera has not left the spot where it last arrived.

  // False for a first frame, a jump, or one of a series of unrelated photographs.
  bool follows_last_frame() const { return matches.size() >= 20; }
};

// Matches the frame with the camera's last one. Each feature is left as matched or unmatched.
FrameMotion MeasureMotion(const FrameIndex& index, const CameraMemory& camera);

// Labels the matched features as moving with the scene or against it. The scene's motion is the one
// that covers most of the picture's area, since one passer-by can have more features than a whole
// corridor. If no motion does, nothing is labelled.
void JudgeFeatures(const Frame& frame, const Features& features, const CameraMemory& camera,
                   FrameMotion& motion);

// Where a landmark that lay at `image_from_landmark` in `last` lies now, by the matches around it.
std::optional<Affine> Carry(const Affine& image_from_landmark, const FrameMotion& motion,
                            const PastFrame& last, const Features& features);

// What the next frame will be compared with. Only JudgeFeatures needs its points.
std::shared_ptr<const PastFrame> KeepFrame(const Frame& frame, const FrameIndex& index,
                                           bool with_points);

}  // namespace wayfix
