#pragma once

#include <chrono>

#include "common/frame.h"

namespace wayfix {

using SteadyClock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline Timestamp UnixNow() { return std::chrono::system_clock::now().time_since_epoch(); }

}  // namespace wayfix
