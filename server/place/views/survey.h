// What training measures by searching a map for its own views.
#pragma once

#include <functional>

#include "server/place/views/view_index.h"

namespace wayfix {

// `view` is the encoding of the station's first view. `mirrored` encodes its mirror image, which
// stands in for the other places in a map that has too few.
absl::StatusOr<Survey> SurveyStation(const ViewIndex& index, int station, const Encoding& view,
                                     const std::function<absl::StatusOr<Encoding>()>& mirrored);

}  // namespace wayfix
