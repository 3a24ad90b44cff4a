#pragma once

#include <functional>
#include <memory>

#include <CLI/CLI.hpp>

namespace wayfix {

// Reads YAML whose keys are the options, with underscores for dashes, and names each slip with its
// line. `add_options` declares the options on a parser that is only used to try a value.
std::shared_ptr<CLI::Config> MakeYamlConfig(std::function<void(CLI::App&)> add_options);

}  // namespace wayfix
