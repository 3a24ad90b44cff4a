#pragma once

#include <cstdint>
#include <vector>

#include "server/mapping/mapping_options.h"
#include "server/mapping/view_features.h"

namespace wayfix {

// Indices among the keypoints of two views.
struct KeypointMatch {
  std::uint16_t first = 0;
  std::uint16_t second = 0;

  bool operator==(const KeypointMatch&) const = default;
};

// One-to-one matches that are distinctive, and move as the matches around them do. No pose is
// used. `size` is that of the first picture.
std::vector<KeypointMatch> MatchViews(const ViewFeatures& first, const ViewFeatures& second,
                                      cv::Size size, const MatchOptions& options);

// Drops the matches that no point in front of both views explains, allowing for the slack in their
// given poses. If that is most of them, the pictures show two different things that look alike, and
// every match is dropped.
void KeepPlausible(const View& first, const ViewFeatures& first_features, const View& second,
                   const ViewFeatures& second_features, const MatchOptions& options,
                   std::vector<KeypointMatch>& matches);

}  // namespace wayfix
