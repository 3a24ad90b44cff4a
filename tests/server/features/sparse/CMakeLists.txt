wayfix_test(sparse_test
  SOURCES matching_test.cc patch_test.cc sparse_sift_test.cc
  LINK sparse test_support opencv_features2d)
