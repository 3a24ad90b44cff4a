add_custom_target(fuzzers)

# fuzzer(NAME BORROW server/a.cc ... LINK target ...) builds NAME.cc in the `fuzz` preset. In any
# other it only enters compile_commands.json, for clang-tidy.
#
# BORROW compiles single files of libraries that would bring in the engine or gRPC.
function(fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "BORROW;LINK")
  if(NOT WAYFIX_FUZZ)
    add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${name}.cc)
    target_link_libraries(fuzz_${name} PRIVATE project_options ${arg_LINK})
    return()
  endif()
  list(TRANSFORM arg_BORROW PREPEND ${PROJECT_SOURCE_DIR}/)
  wayfix_program(fuzz_${name} SOURCES ${name}.cc ${arg_BORROW} LINK fuzzer ${arg_LINK})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

wayfix_library(fuzzer SOURCES fuzzer.cc PRIVATE fmt::fmt protobuf::libprotobuf)
set_target_properties(fuzzer PROPERTIES EXCLUDE_FROM_ALL ON)

set(take_frame server/wire/frame_request.cc server/engine/limits.cc)
fuzzer(frames BORROW ${take_frame} LINK frames wire)
fuzzer(pose_beliefs BORROW ${take_frame} server/pipeline/sent_frame.cc LINK map wire)
fuzzer(requests
  BORROW ${take_frame} server/store/codec.cc server/store/keys.cc server/store/landmark_codec.cc
  LINK landmark_gallery pipeline storage_messages training wire)
fuzzer(archives LINK storage_messages store)
fuzzer(topologies LINK site)
fuzzer(labels_and_poses
  BORROW client/recording/label_table.cc client/recording/labels.cc client/recording/names.cc
         client/recording/pose_columns.cc client/recording/pose_table.cc client/recording/trajectory.cc
  LINK api_messages client_files)

# Tracing comparisons helps to guess magic numbers. Loops over pixels have none, and it slows them.
if(WAYFIX_FUZZ)
  foreach(target IN ITEMS belief dense kernels landmark pose sparse training views votes)
    target_compile_options(${target} PRIVATE -fno-sanitize-coverage=trace-cmp)
  endforeach()
endif()
