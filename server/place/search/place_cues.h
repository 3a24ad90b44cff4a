// The cues: what is measured of a frame against one station, for the evidence model to weigh.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "server/map/place_answer.h"
#include "server/place/search/place_options.h"
#include "server/place/views/match_pattern.h"
#include "server/place/views/view_index.h"

namespace wayfix {

// Scores are those of Alignment. No one scale of them fits all sites, so many cues are differences.
enum PlaceCue {
  kCompared,  // Always 1.

  // These compare the station with the frame's rivals.
  kMargin,      // The score, less the median of the rivals'.
  kLead,        // The score less the best rival's, within ±kMostLead.
  kSimilarity,  // Of the codes, less the median of the rivals'.
  kFlanking,    // The margin of the best view beside it. Chance matches stand alone.
  kLostVotes,   // The share of its votes that the place lost.
  kRivals,      // How many there are.

  // These compare it with what training measured.
  kUnderLookalike,  // How far the score falls short of the station's lookalike's; never positive.
  kOverNeighbour,   // The score, less that of the view before it in its pass.
  kChance,          // Station::chance, less the usual one.
  kAliasing,        // RouteGraph::aliasing.

  // These describe the alignment itself; see MatchPattern.
  kScore,  // The score, less the score that chance usually gives.
  kOverlap,
  kCoverage,
  kEvenness,
  kPeakShare,
  kCoherence,
  kLikeness,
  kEyeLevel,
  kEyeLevelLack,
  kConcentration,
  kMagnified,  // The squared log of the warp's zoom, if it enlarges, as it does for a poster.

  // These describe the camera's last pictures; see MatchHistory.
  kHasHistory,
  kAdvance,
  kStale,
  kLeadTrail,
  kScoreTrail,

  kPlaceCueCount,
};

inline constexpr float kMostLead = 1;

using PlaceCues = std::array<float, kPlaceCueCount>;

// The comparison of a frame with one station.
struct Comparison {
  float score() const { return alignment ? alignment->score() : 0; }

  Hit hit;
  std::optional<Alignment> alignment;  // None only where alignment is switched off.
  MatchPattern pattern;
  PlaceCues cues{};
  double evidence = 0;    // The log-likelihood ratio that this frame alone gives.
  int twin = kNoStation;  // Set if its cues are those of a twin that the frame cannot tell it from.
};

// One of the few separate locations whose codes are most like the frame's. All but the right one
// show what the frame scores at a wrong location, whatever the site, the light and the map's size.
struct Rival {
  // True unless the station is known to be somewhere else than this rival.
  bool Covers(const RouteGraph& route, int other) const;

  int station = kNoStation;
  std::vector<int> location;  // The stations around it and around its twins, in order.
  float similarity = 0;
  float score = 0;
};

struct CueContext {
  const RouteGraph& route;
  std::span<const Rival> rivals;
  std::span<const PlaceVotes> votes;
  int possible_votes = 0;
  Warp warp;
  const PlaceOptions& options;
};

// Measures the cues as if this were the camera's first picture; MatchHistory adds the rest.
PlaceCues MeasureCues(const Comparison& comparison, std::span<const Comparison> comparisons,
                      const CueContext& context);

}  // namespace wayfix
