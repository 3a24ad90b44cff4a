wayfix_library(app
  SOURCES access_commands.cc check_command.cc salvage_command.cc serve.cc
  PUBLIC access cluster engine log rocks_store
  PRIVATE http rpc)

wayfix_program(wayfix-server SOURCES config_file.cc main.cc LINK app CLI11::CLI11 yaml-cpp)
target_compile_definitions(wayfix-server PRIVATE WAYFIX_VERSION="${PROJECT_VERSION}")
