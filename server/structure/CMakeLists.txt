wayfix_library(structure SOURCES shade_image.cc structure.cc PUBLIC map sparse)
# At -O2, GCC 12 does not unroll OpenCV's small matrices.
target_compile_options(structure PRIVATE -O3)
