// Bounds how many refreshed views a map keeps of one spot. It is never shown a surveyed view.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/frame.h"
#include "server/map/ids.h"

namespace wayfix {

// The visits that a spot keeps views of, besides the survey's.
inline constexpr int kMostAppearances = 3;

struct RefreshedView {
  ViewId id;
  PassId pass;
  int index = 0;
  std::optional<Rigid3> map_from_camera;
  ViewId spot;         // Without a pose: the surveyed view that it was taken at.
  Timestamp helped{};  // When it last gave a fix, or else was added.
};

// The views that must go for `view` to be added: the visits to its spot that helped longest ago.
// None at all if it must not be added, since another visit has got there that is newer than
// `known_up_to`, the last view of the model that found the spot badly served.
std::optional<std::vector<ViewId>> MakeRoomFor(const RefreshedView& view, ViewId known_up_to,
                                               std::span<const RefreshedView> kept);

}  // namespace wayfix
