find_package(ZLIB REQUIRED)

wayfix_library(rpc
  SOURCES blocking_call.cc flow_meter.cc guards.cc idle_watch.cc localize_call.cc map_service.cc
          map_service_streams.cc relay.cc rpc_server.cc
  PUBLIC access engine
  PRIVATE api_services gRPC::grpc++_reflection server_wire ZLIB::ZLIB)
