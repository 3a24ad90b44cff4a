wayfix_library(dense SOURCES dense_sift.cc sift_kernels.cc working_image.cc
               PUBLIC kernels opencv_core PRIVATE hwy::hwy opencv_imgproc)
target_compile_options(dense PRIVATE $<$<CONFIG:Release>:-O3>)
# Highway includes this once for each instruction set.
set_source_files_properties(sift_kernels.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
