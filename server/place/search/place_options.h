#pragma once

#include "common/parameters.h"

namespace wayfix {

// Switches for measuring what each stage of the default recipe adds. Probabilities and statuses are
// calibrated only with all of them on.
struct PlaceOptions {
  void ReadFrom(ParameterReader& reader) {
    reader.Read("use_shortlist", use_shortlist);
    reader.Read("use_alignment", use_alignment);
    reader.Read("use_votes", use_votes);
    reader.Read("use_belief", use_belief);
    reader.Read("use_warp", use_warp);
    reader.Read("shortlist_length", shortlist_length, 1, 200);
  }

  // Whether the similarity of codes counts as evidence. It chooses the views to align either way.
  bool use_shortlist = true;
  bool use_alignment = true;
  bool use_votes = true;
  // Without the belief, each frame is judged alone.
  bool use_belief = true;
  // Whether to look for a turn and zoom that make the camera like the map's.
  bool use_warp = true;
  // The stations aligned with a frame that does not confirm the belief. A first frame, which has
  // nothing else to go by, gets twice as many.
  int shortlist_length = 24;
  // Aligns the shortlist with every frame, so that fitting can replay it under other beliefs.
  bool exhaustive = false;
};

}  // namespace wayfix
