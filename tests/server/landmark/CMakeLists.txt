wayfix_library(landmark_rig SOURCES rig.cc PUBLIC landmark)
wayfix_library(landmark_gallery SOURCES gallery.cc PUBLIC landmark_rig test_support)

wayfix_test(landmark_test
  SOURCES matching_test.cc named_test.cc placing_test.cc recognition_test.cc regions_test.cc
          scope_test.cc upkeep_test.cc weights_test.cc
  LINK landmark_gallery)
