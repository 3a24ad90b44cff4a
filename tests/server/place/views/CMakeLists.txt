wayfix_test(views_test SOURCES views_test.cc LINK view_set opencv_imgproc)
