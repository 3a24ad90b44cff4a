#pragma once

#include <span>

#include "common/geometry.h"

namespace wayfix {

struct PoseInTwoFrames {
  Rigid3 new_from_camera;
  Rigid3 old_from_camera;
};

// The `new_from_old` that fits one or more poses best (Kabsch 1976). Their axes count too, so a
// straight line of them is enough.
Rigid3 AlignFrames(std::span<const PoseInTwoFrames> poses);

}  // namespace wayfix
