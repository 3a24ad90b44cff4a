wayfix_library(test_support SOURCES photographs.cc PUBLIC map)
