find_package(OpenSSL REQUIRED)

wayfix_library(server_wire
  SOURCES connection_threads.cc frame_request.cc listings.cc map_wire.cc message_scan.cc requests.cc
          results.cc structure_listing.cc socket.cc
  PUBLIC access engine wire OpenSSL::SSL)
