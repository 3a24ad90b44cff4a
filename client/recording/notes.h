#pragma once

#include <string>
#include <vector>

namespace wayfix::client {

// Sentences for the user on what was passed over while reading, or was taken in a way that they
// may not expect. Each gives its reason.
using Notes = std::vector<std::string>;

}  // namespace wayfix::client
