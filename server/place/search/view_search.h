// Chooses the views to align a frame with: about six if it is where it was expected, and otherwise
// the whole shortlist.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "server/map/topology.h"
#include "server/place/search/place_cues.h"

namespace wayfix {

// Where to look first.
struct Expectation {
  struct Entry {
    int station = kNoStation;
    double probability = 0;
  };

  std::vector<Entry> stations;
  std::vector<PlaceId> places;  // Places that are likely as a whole, as by a robot's pose belief.
};

// What a camera's pictures have lately scored at wrong locations. That changes slowly, so a frame
// that is where it was expected need not measure it all again.
struct RivalScores {
  std::vector<float> by_rank;
  int age = 0;  // In frames.
};

struct SearchQuery {
  const ViewIndex& index;
  const Topology& topology;  // A place that has been removed from it is passed over.
  const Expectation& expectation;
  bool first_picture = false;
  RivalScores recent;
  std::span<const PlaceVotes> votes;
  int possible_votes = 0;
  const PlaceOptions& options;
  std::function<double(const PlaceCues&)> weigh;  // Gives a log-likelihood ratio.
};

// A frame as it is encoded under one warp.
struct WarpedFrame {
  // Encodes the frame, and lists the stations whose codes are most like it.
  WarpedFrame(Encoding frame, const Warp& frame_warp, const ViewIndex& index);

  Encoding encoding;
  Warp warp;
  std::vector<Hit> shortlist;  // Best first.
};

struct SearchResult {
  double best_evidence() const { return comparisons.empty() ? 0 : comparisons.front().evidence; }

  std::vector<Comparison> comparisons;  // Best first.
  bool as_expected = false;
  RivalScores rival_scores;  // For the next frame. Empty unless this one was clearly as expected.
};

// Fails only if a view's patches cannot be read.
absl::StatusOr<SearchResult> SearchViews(const WarpedFrame& frame, const SearchQuery& query);

}  // namespace wayfix
