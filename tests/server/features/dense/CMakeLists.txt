wayfix_test(dense_test SOURCES dense_sift_test.cc LINK dense test_support opencv_imgproc)
