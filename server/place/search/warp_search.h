// Finds the warp that makes a camera's pictures like the map's: another lens, a roll, a tilt.
#pragma once

#include <functional>

#include "server/place/search/view_search.h"

namespace wayfix {

// What is known of how one camera is mounted.
struct Mount {
  Warp warp;            // The warp that last made its pictures like the map's.
  bool proven = false;  // Whether it has had a fix.
  int searches = 0;     // How many large turns were tried, so that the next frame tries others.
};

// Searches `frame` under other warps, and replaces `frame` and `result` if one does clearly better.
// Fails only if a view's patches cannot be read.
absl::Status SearchWarps(const std::function<Encoding(const Warp&)>& encode,
                         const SearchQuery& query, Mount& mount, WarpedFrame& frame,
                         SearchResult& result);

}  // namespace wayfix
