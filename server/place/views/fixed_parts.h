// Parts of a camera's picture that never change: a bumper, a lens rim, an overlay. They would align
// every frame with every view.
#pragma once

#include <optional>
#include <span>

#include "server/place/views/patches.h"

namespace wayfix {

// The fixed patches of `pictures`, which are spread over one camera's travels, each with its mean
// look. None if there are too few pictures, or the camera stood too still, to tell.
std::optional<Patches> FindFixedPart(std::span<const Patches> pictures);

// Removes each part that the picture shows. Another camera's picture is left whole.
void RemoveFixedParts(std::span<const Patches> parts, Patches& picture);

}  // namespace wayfix
