wayfix_library(server_wire SOURCES listings.cc map_wire.cc requests.cc results.cc PUBLIC engine wire)
