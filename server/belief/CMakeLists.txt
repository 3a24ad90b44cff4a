wayfix_library(belief
  SOURCES belief.cc distribution.cc map_belief.cc motion.cc pose_filter.cc tracker.cc twins.cc
          verdict.cc
  PUBLIC views)
