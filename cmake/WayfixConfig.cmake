# find_package(Wayfix) defines Wayfix::client.
include(CMakeFindDependencyMacro)

enable_language(C) # gRPC's own package needs it.
find_dependency(Threads)
find_dependency(ZLIB)
find_dependency(Protobuf) # Before gRPC, and without CONFIG: Debian ships none.
find_dependency(gRPC CONFIG)
find_dependency(absl CONFIG)
find_dependency(fmt CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/WayfixTargets.cmake)
