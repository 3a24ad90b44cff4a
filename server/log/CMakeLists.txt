wayfix_library(log SOURCES log.cc PRIVATE nlohmann_json::nlohmann_json spdlog::spdlog)
