// Why views were left without a pose, as whole sentences that say what would give them one.
#pragma once

#include <span>
#include <string>

#include "server/map/view.h"

namespace wayfix {

enum class NoPoseCause {
  kNoMetres,    // Nothing in the map says how large things are.
  kOtherFrame,  // The map has a frame, and no view is posed in it.
  kNoTexture,
  kNoMotion,
  kAmbiguous,  // It fits the map in more than one way.
  kCutOff,     // It has range or odometry, and shares too little with the map.
  kUnseen,     // It has neither, and shares too little with the map.
};

struct LeftOutView {
  const View* view = nullptr;
  std::size_t position = 0;  // Among all views, in order.
  NoPoseCause cause = NoPoseCause::kCutOff;
};

// `views` are of one pass, and in order.
std::string DescribeLeftOut(std::span<const LeftOutView> views);

}  // namespace wayfix
