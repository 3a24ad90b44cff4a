wayfix_library(training
  SOURCES divide_place.cc feature_parts.cc find_places.cc find_view_poses.cc pair_choice.cc report.cc
          route_cutting.cc sampling.cc structure_training.cc survey_encoder.cc train.cc train_views.cc
          training_run.cc tuning.cc validation.cc vote_training.cc visits.cc word_finding.cc
  PUBLIC map model posing)
