wayfix_test(sim_test SOURCES building_test.cc odometry_test.cc renderer_test.cc simulate_test.cc
            LINK sim opencv_features2d)
