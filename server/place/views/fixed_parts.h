// Parts of a camera's picture that never change: a bumper, a lens rim, an overlay. They would align
// every frame with every view.
#pragma once

#include <optional>
#include <span>

#include "server/place/views/patches.h"

namespace wayfix {

// The fixed patches of `pictures`, each with its mean descriptor. The pictures are spread over one
// camera's recording. Returns none if there are too few of them, or the camera moved too little.
std::optional<Patches> FindFixedPart(std::span<const Patches> pictures);

// Removes each part that the picture shows. Another camera's picture is left whole.
void RemoveFixedParts(std::span<const Patches> parts, Patches& picture);

}  // namespace wayfix
