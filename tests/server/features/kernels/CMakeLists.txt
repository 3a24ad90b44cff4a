wayfix_test(kernels_test SOURCES dot_products_test.cc LINK kernels)
