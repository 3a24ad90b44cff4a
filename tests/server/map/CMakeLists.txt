wayfix_test(map_test SOURCES pose_belief_test.cc LINK map)
