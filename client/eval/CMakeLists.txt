wayfix_library(eval
  SOURCES charts.cc figures.cc fleet.cc judge.cc report.cc summary.cc
  PUBLIC recording
  PRIVATE csv nlohmann_json::nlohmann_json)
