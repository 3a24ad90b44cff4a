wayfix_library(mapping
  SOURCES view_features.cc
  PUBLIC map sparse structure)
# At -O2, GCC 12 does not unroll OpenCV's small matrices.
target_compile_options(mapping PRIVATE -O3)

target_sources(mapping PRIVATE survey_check.cc survey_check_misfit.cc
                               survey_check_pairs.cc survey_check_wording.cc)
target_link_libraries(mapping PRIVATE opencv_calib3d)
