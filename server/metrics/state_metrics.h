#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include <prometheus/metric_family.h>

#include "server/engine/engine.h"

namespace wayfix {

// The metrics that are read off the engine at each scrape, so a series ends with its subject.
std::vector<prometheus::MetricFamily> MeasureState(
    Engine& engine, std::optional<std::chrono::sys_seconds> certificate_expiry);

}  // namespace wayfix
