wayfix_library(refresh
  SOURCES appearance_limit.cc focal_check.cc track_smoothing.cc view_selector.cc
  PUBLIC map)
