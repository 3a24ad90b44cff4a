wayfix_library(mapping
  SOURCES view_features.cc
  PUBLIC map sparse structure)
# At -O2, GCC 12 does not unroll OpenCV's small matrices.
target_compile_options(mapping PRIVATE -O3)
