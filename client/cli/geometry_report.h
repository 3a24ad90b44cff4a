#pragma once

#include <string>

#include "wayfix/v1/map.pb.h"

namespace wayfix::client {

// A paragraph on what share of a map can give a pose, and on what each recording lacks. Empty for
// a map without a model.
std::string DescribeGeometry(const v1::MapGeometry& geometry, const std::string& map);

}  // namespace wayfix::client
