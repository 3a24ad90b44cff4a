wayfix_library(terminal SOURCES terminal.cc PRIVATE absl::strings fmt::fmt PkgConfig::UTF8PROC)

wayfix_library(commands
  SOURCES arguments.cc eval.cc geometry_report.cc inspect.cc json.cc landmarks.cc load.cc
          localize.cc maps.cc past_time.cc reasons.cc refreshing.cc
          simulate.cc split_place.cc structure_files.cc train.cc
  PUBLIC eval recording sdk sim site terminal
  PRIVATE absl::cleanup absl::time nlohmann_json::nlohmann_json)

wayfix_program(wayfix SOURCES main.cc map_flags.cc recording_flags.cc LINK CLI11::CLI11 commands demo)
target_compile_definitions(wayfix PRIVATE WAYFIX_VERSION="${PROJECT_VERSION}")
