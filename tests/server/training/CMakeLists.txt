wayfix_library(view_set SOURCES view_set.cc PUBLIC training test_support)
wayfix_test(training_test SOURCES find_places_test.cc train_test.cc LINK view_set)
wayfix_test(structure_training_test SOURCES structure_training_test.cc ../pose/room.cc LINK view_set)
