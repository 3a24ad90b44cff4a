# proto_library(NAME LANGUAGE cpp|grpc PROTOS a.proto ... LINK target ...)
function(proto_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LANGUAGE" "PROTOS;LINK")
  add_library(${name} STATIC ${arg_PROTOS})
  target_include_directories(${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
  target_link_libraries(${name} PUBLIC ${arg_LINK})
  if(arg_LANGUAGE STREQUAL grpc)
    set(plugin GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
               PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
  endif()
  protobuf_generate(TARGET ${name} LANGUAGE ${arg_LANGUAGE} ${plugin})
endfunction()

proto_library(api_messages LANGUAGE cpp
  PROTOS wayfix/v1/frame.proto wayfix/v1/geometry.proto wayfix/v1/localization_service.proto
         wayfix/v1/map.proto wayfix/v1/map_service.proto wayfix/v1/result.proto
  LINK protobuf::libprotobuf)

proto_library(api_services LANGUAGE grpc
  PROTOS wayfix/v1/localization_service.proto wayfix/v1/map_service.proto
  LINK api_messages gRPC::grpc++)
# The messages cannot share a unit, because protoc gives every file's tables the same names.
set_target_properties(api_services PROPERTIES UNITY_BUILD ON)

proto_library(storage_messages LANGUAGE cpp
  PROTOS wayfix/storage/landmark.proto wayfix/storage/records.proto
  LINK protobuf::libprotobuf)

proto_library(model_messages LANGUAGE cpp
  PROTOS wayfix/storage/model.proto wayfix/storage/structure.proto
  LINK protobuf::libprotobuf)
