wayfix_library(map
  SOURCES landmark.cc persistence.cc place_finder.cc pose_belief.cc posed_views.cc shard.cc
          topology.cc view.cc
  PUBLIC frames)
