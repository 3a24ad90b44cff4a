wayfix_library(view_set SOURCES view_set.cc PUBLIC training test_support)
wayfix_test(training_test SOURCES find_places_test.cc train_test.cc LINK view_set)
