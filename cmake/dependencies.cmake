# Packages that several folders use. A folder finds the ones that only it needs.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Protobuf CONFIG QUIET) # Before gRPC.
if(NOT Protobuf_FOUND) # Debian 12 ships no package file.
  find_package(Protobuf REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/highway_targets.cmake)
find_package(OpenCV REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(httplib CONFIG QUIET)
if(NOT httplib_FOUND) # Debian 12 ships no package file.
  pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
  add_library(httplib::httplib ALIAS PkgConfig::HTTPLIB)
endif()

if(BUILD_TESTING)
  find_package(GTest CONFIG REQUIRED)
endif()
