#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "server/map/parts.h"
#include "server/map/view.h"
#include "server/place/views/coverage.h"

namespace wayfix {

struct ViewTrainingOptions {
  void ReadFrom(ParameterReader& reader);
  bool operator==(const ViewTrainingOptions&) const = default;

  // Leaves out the parts of the picture that never change.
  bool mask_fixed_parts = true;
};

struct ViewTrainingInput {
  std::span<const View> views;  // By id, and not empty. Each has a place.
  std::function<absl::StatusOr<ViewPixels>(ViewId)> read_pixels;  // Thread-safe.
  PartStore& parts;
  // A model of this kind, or null. Its parts are reused where they still hold.
  const Manifest* previous = nullptr;
  // Calls `step` for 0 to `count` - 1, on any threads, and returns the first failure.
  std::function<absl::Status(std::string_view stage, int count,
                             std::function<absl::Status(int)> step)>
      for_each;
  ViewTrainingOptions options;
};

// Adds the parts that LoadViewIndex reads to `manifest`, and returns the places that look alike.
// The same input gives the same parts.
absl::StatusOr<std::vector<PlaceConfusion>> TrainViews(const ViewTrainingInput& input,
                                                       Manifest& manifest);

}  // namespace wayfix
