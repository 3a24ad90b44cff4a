cmake_minimum_required(VERSION 3.25)
project(Wayfix VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(CTest)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

file(GLOB_RECURSE folders RELATIVE ${PROJECT_SOURCE_DIR}
     proto/CMakeLists.txt common/CMakeLists.txt server/CMakeLists.txt client/CMakeLists.txt tests/CMakeLists.txt)
list(TRANSFORM folders REPLACE "/CMakeLists.txt" "")
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
