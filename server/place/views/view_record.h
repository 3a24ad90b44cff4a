// What a model keeps of its views.
#pragma once

#include <array>

#include "server/map/ids.h"
#include "server/map/parts.h"
#include "server/place/views/view_code.h"

namespace wayfix {

// The score that chance gives in a varied site. It is also assumed where it cannot be measured.
inline constexpr float kUsualChance = 2.8F;
// A lookalike aligns this far above chance.
inline constexpr float kLookalikeMargin = 0.8F;

// How a view compares with the others. It names no place, so it stays valid after a relabelling.
struct Survey {
  bool done() const { return chance > 0; }

  // The alignment score that shortlisted views of somewhere else reach against this one.
  float chance = 0;
  // The score of the view before it in its pass.
  float previous_score = 0;
  // Views that align with it far above `chance` or the usual chance, other than those just before
  // and after it. Where a pass keeps coming back, its own revisits raise `chance`.
  std::array<ViewId, 6> lookalikes{};
  std::array<float, 6> lookalike_scores{};
};

struct ViewRecord {
  ViewId id;
  PartId patches;
  Survey survey;
  ViewCode code{};
};

}  // namespace wayfix
