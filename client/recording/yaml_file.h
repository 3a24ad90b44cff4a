#pragma once

#include <filesystem>

#include <absl/status/statusor.h>
#include <yaml-cpp/yaml.h>

namespace wayfix::client {

// Errors name the file and the line.
absl::StatusOr<YAML::Node> ReadYamlFile(const std::filesystem::path& path);

}  // namespace wayfix::client
