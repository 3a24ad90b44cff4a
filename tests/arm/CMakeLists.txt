# The vector kernels and their tests for 64-bit Arm. This is a project of its own, which `run`
# configures, because a CMake build has only one compiler.
cmake_minimum_required(VERSION 3.25)
project(WayfixArmKernels LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_BUILD_TYPE Release)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
include_directories(${root})
# The headers of Highway, OpenCV and GoogleTest are the same on every processor.
include_directories(SYSTEM /usr/include/opencv4 ${ARM_LIBRARIES}/usr/include)

set(lib ${ARM_LIBRARIES}/usr/lib/aarch64-linux-gnu)
function(import name file)
  add_library(${name} INTERFACE IMPORTED)
  target_link_libraries(${name} INTERFACE ${lib}/${file})
endfunction()
import(hwy::hwy libhwy.so.1)
import(opencv_core libopencv_core.so.406)
import(opencv_imgproc libopencv_imgproc.so.406)
import(stb libstb.so.0)
add_library(map INTERFACE) # The kernels use only its headers.
add_link_options(LINKER:--allow-shlib-undefined)

include(${root}/cmake/highway_targets.cmake)
include(${root}/cmake/targets.cmake)
foreach(folder IN ITEMS kernels dense sparse)
  add_subdirectory(${root}/server/features/${folder} ${folder})
endforeach()

set(tests ${root}/tests/server/features)
add_executable(arm_test photographs.cc ${tests}/dense/dense_sift_test.cc
               ${tests}/kernels/dot_products_test.cc ${tests}/sparse/patch_test.cc)
target_compile_options(arm_test PRIVATE -Og)
target_link_libraries(arm_test PRIVATE
  dense sparse opencv_imgproc stb ${lib}/libgtest_main.a ${lib}/libgtest.a)

enable_testing()
function(test_on processor filter)
  add_test(NAME ${processor}
           COMMAND qemu-aarch64 -cpu ${processor} -L /usr/aarch64-linux-gnu
                   -E LD_LIBRARY_PATH=${lib}:${lib}/blas:${lib}/lapack:${ARM_LIBRARIES}/lib/aarch64-linux-gnu
                   $<TARGET_FILE:arm_test> --gtest_brief=1 --gtest_filter=${filter})
  # A filter matches nothing if the instruction set was not detected.
  set_tests_properties(${processor} PROPERTIES FAIL_REGULAR_EXPRESSION " 0 tests from")
endfunction()
test_on(cortex-a57 *)                     # As in a Jetson Nano, without dot products.
test_on(cortex-a76 DotProducts.*/neon_dot) # As in a Raspberry Pi 5. A Jetson Orin has them too.
