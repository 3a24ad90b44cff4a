#pragma once

#include <functional>
#include <set>
#include <span>

#include "server/map/view.h"

namespace wayfix {

// The views of `place` that make its second part. `views` are all of the map's.
//
// One visit is cut before `first`, which is a view of the place. If `first` is the null id, the
// longest visit is cut where its two sides are least alike. Every other visit is cut at most once,
// so that its views go with those that they lie nearest or, without poses, look most like.
// InvalidArgument if a part would be empty.
absl::StatusOr<std::set<ViewId>> DividePlace(
    std::span<const View> views, PlaceId place, ViewId first,
    const std::function<absl::StatusOr<ViewPixels>(ViewId)>& read_pixels);

}  // namespace wayfix
