wayfix_library(server_wire
  SOURCES frame_request.cc listings.cc map_wire.cc requests.cc results.cc
  PUBLIC engine wire)
