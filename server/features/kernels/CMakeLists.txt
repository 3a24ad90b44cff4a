wayfix_library(kernels SOURCES avx2.cc avx512.cc dot_products.cc instruction_set.cc neon_dot.cc
                               packed_vectors.cc portable.cc
               PRIVATE hwy::hwy)
target_compile_options(kernels PRIVATE $<$<CONFIG:Release>:-O3>)
# Each file is compiled for another instruction set.
set_target_properties(kernels PROPERTIES UNITY_BUILD OFF)
