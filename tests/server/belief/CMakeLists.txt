wayfix_test(belief_test SOURCES belief_test.cc map_belief_test.cc tracker_test.cc LINK belief)
