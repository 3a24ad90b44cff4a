wayfix_library(pose
  SOURCES find_poses.cc measure_cues.cc point_matcher.cc reference_views.cc shading.cc
  PUBLIC geometry map sparse structure
  PRIVATE absl::flat_hash_map)
# At -O2, GCC 12 does not unroll OpenCV's small matrices.
target_compile_options(pose PRIVATE -O3)
