# find_package(Wayfix) defines Wayfix::client.
include(CMakeFindDependencyMacro)

enable_language(C) # gRPC's own package needs it.
find_dependency(Threads)
find_dependency(ZLIB)
find_package(Protobuf CONFIG QUIET) # Before gRPC.
if(NOT Protobuf_FOUND) # Debian 12 ships no package file.
  find_dependency(Protobuf)
endif()
find_dependency(gRPC CONFIG)
find_dependency(absl CONFIG)
find_dependency(fmt CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/WayfixTargets.cmake)
