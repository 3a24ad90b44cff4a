#pragma once

#include <string>
#include <string_view>

#include "common/frame.h"

namespace wayfix::testing {

// A file from Debian's opencv-doc package, such as "leuvenA.jpg" or "graf1.png".
std::string PhotographBytes(std::string_view name);
Frame PhotographFrame(std::string_view name);

}  // namespace wayfix::testing
