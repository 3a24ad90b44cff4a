wayfix_test(common_test SOURCES bounds_test.cc frames_test.cc values_test.cc LINK test_support)
