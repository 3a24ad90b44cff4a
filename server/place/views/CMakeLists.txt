wayfix_library(views
  SOURCES alignment.cc codebook.cc common_patches.cc coverage.cc fixed_parts.cc
          match_pattern.cc patch_clusters.cc patch_projection.cc patches.cc
          route_graph.cc survey.cc upright.cc view_code.cc view_encoder.cc
          view_index.cc
  PUBLIC dense map
  PRIVATE opencv_imgproc)
target_compile_options(views PRIVATE -fopenmp-simd $<$<CONFIG:Release>:-O3>)
