# Highway compiles a kernel once for each instruction set that it knows. These are left out:
# SSSE3 and the extensions of AVX-512, which add nothing that the kernels use, and everything past
# NEON, because the kernels keep vectors in arrays, which SVE's types do not allow. Highway gives
# its better targets the lower bits.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(unused_targets "(HWY_SSSE3|(HWY_AVX3-1))")
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(unused_targets "(HWY_NEON-1)")
else()
  set(unused_targets 0)
endif()
set_property(TARGET hwy::hwy APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS
             HWY_DISABLED_TARGETS=${unused_targets})
