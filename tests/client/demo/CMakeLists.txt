wayfix_test(demo_test SOURCES report_test.cc LINK demo)
