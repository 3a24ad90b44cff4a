wayfix_library(view_set SOURCES view_set.cc PUBLIC training test_support)
wayfix_test(training_test SOURCES train_test.cc LINK view_set)
