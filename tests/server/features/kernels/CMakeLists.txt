wayfix_test(kernels_test SOURCES dot_products_test.cc LINK kernels)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND WAYFIX_DEBIAN_TESTS)
  # The linker takes these two files in place of the library's own.
  set(folder ${PROJECT_SOURCE_DIR}/server/features/kernels)
  add_library(emulated_avx512 OBJECT ${folder}/avx512.cc ${folder}/instruction_set.cc)
  target_link_libraries(emulated_avx512 PRIVATE project_options hwy::hwy)
  target_compile_definitions(emulated_avx512 PRIVATE WAYFIX_EMULATE_AVX512 SIMDE_NO_INLINE)
  target_compile_options(emulated_avx512 PRIVATE -O0 -Wno-psabi)
  set_target_properties(emulated_avx512 PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  wayfix_test(emulated_avx512_test SOURCES dot_products_test.cc LINK emulated_avx512 kernels)
endif()
