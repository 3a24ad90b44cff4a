#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "server/map/parts.h"
#include "server/mapping/mapping_options.h"
#include "server/mapping/view_features.h"
#include "server/structure/view_points.h"

namespace wayfix {

// The views to map, and the services that mapping needs of its caller. Every function is
// thread-safe.
struct MappingInput {
  std::span<const View* const> views;  // In order of pass, and then of index.
  FeatureReader features;
  std::function<absl::StatusOr<Frame>(const View&)> decode;
  std::function<absl::StatusOr<ViewPoints>(PartId)> read_points;
  std::function<absl::StatusOr<PartId>(const ViewPoints&)> write_points;
  // Runs the function for 0 to count - 1, in any order and on any threads.
  std::function<absl::Status(std::string_view stage, int count,
                             const std::function<absl::Status(int)>&)>
      for_each;
  // Reports the progress of work outside `for_each`. If it returns an error, mapping stops.
  std::function<absl::Status(std::string_view stage, int done, int total)> proceed;
  MappingOptions options;
};

}  // namespace wayfix
