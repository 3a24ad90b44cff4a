wayfix_test(pose_test
  SOURCES estimate_pose_test.cc geometry_test.cc room.cc view_points_test.cc
  LINK model test_support)
