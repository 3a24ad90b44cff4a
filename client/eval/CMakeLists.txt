wayfix_library(eval
  SOURCES charts.cc failures.cc figures.cc fleet.cc judge.cc plan_chart.cc report.cc summary.cc
          truth_alignment.cc
  PUBLIC recording
  PRIVATE nlohmann_json::nlohmann_json)
