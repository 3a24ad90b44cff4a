find_package(Eigen3 CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

wayfix_library(sdk
  SOURCES connection.cc live_client.cc map_client.cc pose_keeper.cc stream.cc
  PUBLIC absl::statusor api_messages Threads::Threads
  # Eigen is only headers, which the installed library does not need.
  PRIVATE absl::strings api_services $<BUILD_INTERFACE:Eigen3::Eigen> fmt::fmt ZLIB::ZLIB)
