#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "client/eval/trial.h"

namespace wayfix::client {

// The frames that went wrong for one reason.
struct FailureGroup {
  bool wrong_fixes = false;  // Otherwise they are misses.
  // In the words of the first frame. The others' may name other places and numbers.
  std::string reason;
  std::vector<std::size_t> trials;
};

// Wrong fixes before misses, and then the largest group first. Off the map, no fix is no miss.
std::vector<FailureGroup> GroupFailures(std::span<const Trial> trials);

}  // namespace wayfix::client
