wayfix_library(sparse
  SOURCES extrema.cc matching.cc patch.cc patch_tables.cc scale_space.cc short_descriptor.cc
          sparse_sift.cc
  PUBLIC kernels map
  PRIVATE hwy::hwy)
# At -O2, GCC 12 leaves the plain loops here scalar.
target_compile_options(sparse PRIVATE -O3)
# Highway includes these once for each instruction set.
set_source_files_properties(extrema.cc patch.cc scale_space.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
