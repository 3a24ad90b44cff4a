wayfix_test(pose_test
  SOURCES find_poses_test.cc room.cc view_points_test.cc
  LINK model pose test_support)
