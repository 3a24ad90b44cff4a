wayfix_test(posing_test SOURCES loop_closing_test.cc LINK posing test_support)
