#pragma once

#include "common/parameters.h"
#include "server/landmark/attention/saliency.h"
#include "server/landmark/segmentation/stereo_segmentation.h"

namespace wayfix {

struct AttentionOptions {
  static constexpr int kMostWinners = 32;

  SaliencyOptions saliency;
  // Attention stops below this many times the saliency map's mean, or at `max_winners`.
  double stop_ratio = 4;
  int max_winners = 8;
  // If not 0, a stream steers `stop_ratio` to give this mean count on its own frames.
  double wanted_winners = 0;
};

struct SegmentationOptions {
  bool color = true;
  bool saliency = true;
  bool stereo = true;
  // If not 0, a square of this share of the image's longer side replaces all three, as in the
  // paper's Table 2. It counts as the saliency segmentation.
  double fixed_box = 0;
  // The side of the window in which colour and stereo grow, as a share of the longer side.
  double window = 0.4;
  bool color_histograms = true;  // False selects the paper's threshold.
  double min_saliency_share = 0.1;
  StereoSegmentationOptions stereo_growth;
  // A mask that covers more of its window's rim has found no object, and is dropped.
  double max_rim_share = 0.3;
  // Masks are widened by this many of attention's pixels, to hold the features on an outline.
  int margin_px = 2;
};

struct MatchingOptions {
  // Looks for landmarks in the whole frame. The paper looks only where attention lands.
  bool top_down = true;
  bool all_shards = false;  // Ignores the scope, as in the paper's Fig. 6.
  int max_shards = 8;       // Not counting the unplaced shard.
  // The most appearances that one frame screens. A larger scope is covered over several frames,
  // which keeps the cost flat.
  int screening_budget = 768;
  // This many of an appearance's strongest features are sought in the whole frame. Guided matching
  // then pairs the rest.
  int max_sought_features = 64;
  float max_ratio = 0.9F;     // Lowe's ratio test, for matches in the whole frame.
  float max_distance = 0.6F;  // Between descriptors, for guided matches.
  float max_error_px = 4;
  // The least that a recognition needs. The `expected` limits apply where the landmark is found
  // near its predicted position, which leaves less room for chance.
  int min_inliers = 7;
  int min_expected_inliers = 5;
  float min_score = 0.3F;  // P_match, Eq. 2.
  float min_expected_score = 0.1F;
};

struct WeightOptions {
  bool adaptive = true;    // False weighs the segmentations alike, as in the paper's Table 4.
  float alpha = 0.2F;      // Eq. 3: the share of the old weight that a sighting keeps.
  bool switch_off = true;  // Stops matching a segmentation whose weight stays near zero.
};

struct UpkeepOptions {
  int min_features = 13;       // §3.1.4: more than 12.
  int max_features = 96;       // In an appearance.
  float min_strength = 0.04F;  // For a feature to count, as a difference of log brightness.
  double max_area = 0.3;       // The largest box, as a share of the image.
  // The share of a new box that may lie on known landmarks.
  double max_overlap = 0.5;
  // Adds only regions that are compact, still and unlike the rest of the map. It asks more of them
  // where lasting landmarks are already in view, and adds nothing while the camera is parked.
  bool selective = true;
  int max_appearances = 4;
  bool merge = true;
  bool forget_movers = true;
  // A landmark is forgotten once its persistence is as low as this many misses in a row leave it. 0
  // never forgets a missing landmark.
  int max_missed_passes = 3;
  // Misses that follow each other more closely have one cause, such as a pallet set down before the
  // landmark, and count as one visit's.
  double visit_gap_s = 120;
};

struct LandmarkOptions {
  AttentionOptions attention;
  SegmentationOptions segmentation;
  MatchingOptions matching;
  WeightOptions weights;
  UpkeepOptions upkeep;

  // The method as Espinace et al. published it: no top-down search and no upkeep.
  static LandmarkOptions Paper();

  // `landmark_recipe` chooses the starting point, and the other names change it.
  void ReadFrom(ParameterReader& reader);

  // Whether a stream that only recognises needs its frames decoded in colour.
  bool needs_color() const { return !matching.top_down; }
};

}  // namespace wayfix
