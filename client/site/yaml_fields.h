#pragma once

#include <cstddef>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include <yaml-cpp/yaml.h>

namespace wayfix::client {

// InvalidArgument, reading "line N: message".
absl::Status ErrorAt(const YAML::Node& node, std::string_view message);

// In these, `what` names the value in an error.
absl::StatusOr<std::string> AsText(const YAML::Node& node, std::string_view what);
absl::StatusOr<double> AsNumber(const YAML::Node& node, std::string_view what);
absl::StatusOr<std::vector<double>> AsNumbers(const YAML::Node& node, std::size_t count,
                                              std::string_view what);

// A YAML mapping whose keys may be in any letter case. A key without a value counts as absent.
class YamlFields {
 public:
  static absl::StatusOr<YamlFields> Of(const YAML::Node& node, std::string_view what);

  absl::Status RefuseOthersThan(std::initializer_list<std::string_view> keys) const;

  bool Has(const std::string& key) const;
  absl::StatusOr<YAML::Node> Get(const std::string& key) const;
  absl::StatusOr<std::string> Text(const std::string& key) const;
  absl::StatusOr<double> Number(const std::string& key) const;
  // Empty if the key is absent. A lone value is a list of one.
  absl::StatusOr<std::vector<YAML::Node>> List(const std::string& key) const;

 private:
  explicit YamlFields(const YAML::Node& node) : node_(node) {}

  YAML::Node node_;
  std::map<std::string, YAML::Node> values_;
};

}  // namespace wayfix::client
