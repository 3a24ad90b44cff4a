#include "server/log/log.h"

#include <array>

#include <nlohmann/json.hpp>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace wayfix {
namespace {

spdlog::logger& Logger() {
  static spdlog::logger logger = [] {
    spdlog::logger made("wayfix", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v)",
                     spdlog::pattern_time_type::utc);
    return made;
  }();
  return logger;
}

spdlog::level::level_enum LevelOf(Severity severity) {
  constexpr std::array kLevels = {spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return kLevels[static_cast<int>(severity)];
}

}  // namespace

void Log(Severity severity, std::string_view event, LogFields fields) {
  nlohmann::ordered_json line{{"event", event}};
  for (const auto& [name, value] : fields) line[std::string(name)] = value;
  const std::string text = line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  Logger().log(LevelOf(severity), text.substr(1));  // The pattern opens the brace.
}

void SetLeastSeverity(Severity severity) { Logger().set_level(LevelOf(severity)); }

}  // namespace wayfix
