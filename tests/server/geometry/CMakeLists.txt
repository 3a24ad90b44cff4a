wayfix_test(geometry_test SOURCES absolute_pose_test.cc lookup_test.cc ransac_test.cc LINK geometry)
