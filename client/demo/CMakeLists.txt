wayfix_library(demo
  SOURCES contact_sheet.cc demo.cc own_server.cc pass_report.cc scenario.cc unposed_map.cc
  PUBLIC recording
  PRIVATE absl::cleanup sim site terminal)
