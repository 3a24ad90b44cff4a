#include "server/landmark/options.h"

#include "server/map/landmark.h"

namespace wayfix {
namespace {

void Read(ParameterReader& reader, AttentionOptions& options) {
  reader.Read("attention_rounds", options.saliency.competition_rounds, 0, 10);
  reader.Read("attention_stop_ratio", options.stop_ratio, 0, 1000);
  reader.Read("attention_max_winners", options.max_winners, 1, AttentionOptions::kMostWinners);
  reader.Read("attention_wanted_winners", options.wanted_winners, 0, 32);
}

void Read(ParameterReader& reader, SegmentationOptions& options) {
  reader.Read("segment_color", options.color);
  reader.Read("segment_saliency", options.saliency);
  reader.Read("segment_stereo", options.stereo);
  reader.Read("segment_fixed_box", options.fixed_box, 0, 1);
  reader.Read("segment_window", options.window, 0.1, 1);
  reader.Read("segment_color_method", options.color_histograms,
              {{"histograms", true}, {"threshold", false}});
  reader.Read("segment_saliency_share", options.min_saliency_share, 0.01, 1);
  reader.Read("segment_depth_step", options.stereo_growth.max_step, 0, 1);
  reader.Read("segment_depth_extent_m", options.stereo_growth.max_extent_m, 0, 1000);
  reader.Read("segment_remove_support", options.stereo_growth.remove_support);
  reader.Read("segment_max_rim_share", options.max_rim_share, 0, 1);
  reader.Read("segment_margin_px", options.margin_px, 0, 16);
}

void Read(ParameterReader& reader, MatchingOptions& options) {
  reader.Read("match_top_down", options.top_down);
  reader.Read("match_all_shards", options.all_shards);
  reader.Read("match_max_shards", options.max_shards, 1, 64);
  reader.Read("match_screening_budget", options.screening_budget, 1, 1'000'000);
  reader.Read("match_max_sought_features", options.max_sought_features, 4, 1000);
  reader.Read("match_max_ratio", options.max_ratio, 0, 1);
  reader.Read("match_max_distance", options.max_distance, 0, 2);
  reader.Read("match_max_error_px", options.max_error_px, 0.5, 32);
  reader.Read("match_min_inliers", options.min_inliers, 4, 1000);
  reader.Read("match_min_expected_inliers", options.min_expected_inliers, 4, 1000);
  reader.Read("match_min_score", options.min_score, 0, 1);
  reader.Read("match_min_expected_score", options.min_expected_score, 0, 1);
}

void Read(ParameterReader& reader, WeightOptions& options) {
  reader.Read("weights_adaptive", options.adaptive);
  reader.Read("weights_alpha", options.alpha, 0, 1);
  reader.Read("weights_switch_off", options.switch_off);
}

void Read(ParameterReader& reader, UpkeepOptions& options) {
  reader.Read("add_min_features", options.min_features, 4, 1000);
  reader.Read("add_max_features", options.max_features, 8, 1000);
  reader.Read("add_min_strength", options.min_strength, 0, 1);
  reader.Read("add_max_area", options.max_area, 0, 1);
  reader.Read("add_max_overlap", options.max_overlap, 0, 1);
  reader.Read("add_selective", options.selective);
  reader.Read("upkeep_max_appearances", options.max_appearances, 1, Landmark::kMaxAppearances);
  reader.Read("upkeep_merge", options.merge);
  reader.Read("upkeep_forget_movers", options.forget_movers);
  reader.Read("upkeep_max_missed_passes", options.max_missed_passes, 0, 1000);
  reader.Read("upkeep_visit_gap_s", options.visit_gap_s, 1, 1e6);
}

}  // namespace

LandmarkOptions LandmarkOptions::Paper() {
  return {.segmentation = {.color_histograms = false,
                           .stereo_growth = {.remove_support = false},
                           .max_rim_share = 1},
          .matching = {.top_down = false, .max_sought_features = 1000, .min_inliers = 4},
          .weights = {.switch_off = false},
          .upkeep = {.max_features = 1000,
                     .max_overlap = 1,
                     .selective = false,
                     .max_appearances = 1,
                     .merge = false,
                     .forget_movers = false,
                     .max_missed_passes = 0}};
}

void LandmarkOptions::ReadFrom(ParameterReader& reader) {
  bool paper = false;
  reader.Read("landmark_recipe", paper, {{"default", false}, {"paper", true}});
  if (paper) *this = Paper();
  Read(reader, attention);
  Read(reader, segmentation);
  Read(reader, matching);
  Read(reader, weights);
  Read(reader, upkeep);
}

}  // namespace wayfix
