wayfix_library(geometry SOURCES depth_lookup.cc keypoint_grid.cc triangulation.cc PUBLIC sparse)
# At -O2, GCC 12 does not unroll OpenCV's small matrices.
target_compile_options(geometry PRIVATE -O3)
