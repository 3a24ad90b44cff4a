wayfix_test(refresh_test
  SOURCES appearance_limit_test.cc focal_check_test.cc track_smoothing_test.cc view_selector_test.cc
  LINK refresh)
