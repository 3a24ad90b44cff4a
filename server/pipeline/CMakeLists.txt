wayfix_library(pipeline
  SOURCES default_recipe.cc frame_matches.cc map_choice.cc measurements.cc options.cc
          paper_recipe.cc pipeline.cc reasons.cc sent_frame.cc
  PUBLIC belief evidence landmark model pose search)
