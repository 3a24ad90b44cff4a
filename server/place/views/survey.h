// What training measures by searching a map for its own views.
#pragma once

#include <functional>
#include <optional>

#include "server/place/views/view_index.h"

namespace wayfix {

// `view` is the encoding of the station's first view. `mirrored` encodes its mirror image, which
// stands in for the other places in a map that has too few.
absl::StatusOr<Survey> SurveyStation(const ViewIndex& index, int station, const Encoding& view,
                                     const std::function<absl::StatusOr<Encoding>()>& mirrored);

// The place that each cue names for a view that is hidden, with its neighbours along the pass.
struct HeldOutAnswer {
  PlaceId by_shortlist;
  PlaceId by_alignment;
};

// None if hiding them leaves nothing of the station's place.
absl::StatusOr<std::optional<HeldOutAnswer>> AnswerHeldOut(const ViewIndex& index, int station,
                                                           const Encoding& view);

}  // namespace wayfix
