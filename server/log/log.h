// The server's log: one JSON object on each line of standard error.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace wayfix {

enum class Severity { kInfo, kWarning, kError };

using LogFields = std::initializer_list<std::pair<std::string_view, std::string>>;

// `event` is a fixed phrase. Whatever varies goes into the fields, where any text stays text.
void Log(Severity severity, std::string_view event, LogFields fields = {});

// Drops what is less severe.
void SetLeastSeverity(Severity severity);

}  // namespace wayfix
