wayfix_test(belief_test SOURCES belief_test.cc LINK belief)
