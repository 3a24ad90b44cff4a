wayfix_test(common_test SOURCES frames_test.cc values_test.cc LINK test_support)
