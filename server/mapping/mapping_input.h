#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "server/map/parts.h"
#include "server/mapping/mapping_options.h"
#include "server/mapping/view_features.h"
#include "server/structure/view_points.h"

namespace wayfix {

// All that mapping knows of the world outside it. Every function is thread-safe.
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
  // Hears of the progress of other work. An error from it ends the mapping.
  std::function<absl::Status(std::string_view stage, int done, int total)> proceed;
  MappingOptions options;
};

}  // namespace wayfix
