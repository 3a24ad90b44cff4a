wayfix_library(landmark_rig SOURCES rig.cc PUBLIC landmark)
