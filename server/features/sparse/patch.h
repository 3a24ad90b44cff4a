#pragma once

#include <array>

#include "server/features/sparse/scale_space.h"
#include "server/map/features.h"

// Orientation and description both work on a small square resampled around the
// keypoint. Its size is fixed whatever the keypoint's scale and angle, so its
// weights are tables and its histograms need no scattered writes.

namespace wayfix::sift {

// The Euclidean length of a descriptor before its numbers are rounded and capped at 127, which is
// the most that the 8-bit kernels take.
inline constexpr float kDescriptorLength = 256;

inline constexpr int kPatchSide = 16;

struct alignas(64) Patch {
  std::array<float, std::size_t{kPatchSide} * kPatchSide> values;
};

// Where a patch's samples lie in an octave.
struct PatchFrame {
  int level = 0;
  float x = 0;  // The centre.
  float y = 0;
  float spacing = 1;  // Pixels between samples.
  float angle = 0;    // Of the patch's rows, in radians from x toward y.
};

// Interpolates bilinearly. The octave's edge continues outward.
Patch SamplePatch(const Octave& octave, const PatchFrame& frame);

struct Orientations {
  int count = 0;
  std::array<float, 2> angles{};  // Radians in [0, 2 pi), strongest first.
};

// Lowe 2004, §5: the commonest gradient direction, and another that comes
// close. None for a flat patch.
Orientations FindOrientations(const Patch& patch);

// Lowe 2004, §6: 4 x 4 cells, three samples apart, of 8 directions each, then
// the square root of each share.
Descriptor Describe(const Patch& patch);

}  // namespace wayfix::sift
