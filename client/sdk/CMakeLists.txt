find_package(ZLIB REQUIRED)

wayfix_library(sdk
  SOURCES connection.cc live_client.cc map_client.cc stream.cc
  PUBLIC absl::statusor api_messages Threads::Threads
  PRIVATE absl::strings api_services fmt::fmt ZLIB::ZLIB)
