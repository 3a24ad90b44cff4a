cmake_minimum_required(VERSION 3.25)
project(Wayfix VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(CTest)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# In order: a folder depends only on those before it, and the client on nothing of the server.
foreach(folder IN ITEMS
    proto common common/wire
    server/map server/features/kernels server/features/dense server/features/sparse
    server/geometry server/place/votes server/place/views server/place/search server/structure server/pose server/mapping
    server/posing server/model server/belief server/evidence server/landmark
    server/pipeline server/refresh server/training server/log server/store server/cluster server/engine
    server/access server/metrics server/wire server/rpc server/http server/app
    client/sdk client/recording client/site client/sim client/eval client/demo client/cli
    client/examples)
  add_subdirectory(${folder})
endforeach()

# These do little of any run's work, and compile a third faster with few optimisations. With none,
# their copies of inline functions would slow the whole program, since the linker keeps the first.
set_property(TARGET api_messages api_services access app commands demo eval site wayfix wayfix-server
             APPEND PROPERTY COMPILE_OPTIONS -Og)

include(cmake/install.cmake)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
