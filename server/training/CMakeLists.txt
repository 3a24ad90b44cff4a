wayfix_library(training
  SOURCES change_points.cc colour_signature.cc divide_place.cc feature_parts.cc find_places.cc
          find_view_poses.cc junctions.cc pair_choice.cc picture_revisits.cc pose_revisits.cc
          report.cc route_cutting.cc sampling.cc sequence_matching.cc structure_training.cc
          survey_encoder.cc train.cc train_views.cc training_run.cc tuning.cc validation.cc visits.cc
          vote_training.cc word_finding.cc
  PUBLIC map model posing)
