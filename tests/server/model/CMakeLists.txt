wayfix_test(model_test SOURCES model_test.cc view_parts_test.cc LINK view_set)
