#include "client/site/yaml_fields.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/status.h"

namespace wayfix::client {

absl::Status ErrorAt(const YAML::Node& node, std::string_view message) {
  return InvalidArgument("line {}: {}", std::max(node.Mark().line, 0) + 1, message);
}

absl::StatusOr<std::string> AsText(const YAML::Node& node, std::string_view what) {
  std::string text(absl::StripAsciiWhitespace(node.Scalar()));
  if (text.empty()) return ErrorAt(node, fmt::format("{} must be text", what));
  return text;
}

absl::StatusOr<double> AsNumber(const YAML::Node& node, std::string_view what) {
  double number = 0;
  if (absl::SimpleAtod(node.Scalar(), &number) && std::isfinite(number)) return number;
  return ErrorAt(node,
                 fmt::format("{} has \"{}\"; must be a number such as 0.25", what, node.Scalar()));
}

absl::StatusOr<std::vector<double>> AsNumbers(const YAML::Node& node, std::size_t count,
                                              std::string_view what) {
  if (!node.IsSequence() || node.size() != count) {
    return ErrorAt(node, fmt::format("{} must be a list of {} numbers", what, count));
  }
  std::vector<double> numbers;
  for (const YAML::Node& item : node) {
    ASSIGN_OR_RETURN(numbers.emplace_back(), AsNumber(item, what));
  }
  return numbers;
}

absl::StatusOr<YamlFields> YamlFields::Of(const YAML::Node& node, std::string_view what) {
  if (!node.IsMap()) {
    return ErrorAt(node, fmt::format("{} must be made of \"key: value\" lines", what));
  }
  YamlFields fields(node);
  for (const auto& field : node) {
    const std::string key = absl::AsciiStrToLower(field.first.Scalar());
    if (!fields.values_.emplace(key, field.second).second) {
      return ErrorAt(field.first, fmt::format("\"{}\" is given twice", key));
    }
  }
  return fields;
}

absl::Status YamlFields::RefuseOthersThan(std::initializer_list<std::string_view> keys) const {
  for (const auto& field : node_) {
    if (std::ranges::find(keys, absl::AsciiStrToLower(field.first.Scalar())) == keys.end()) {
      return ErrorAt(field.first, fmt::format("unknown key \"{}\"; the keys here are {}",
                                              field.first.Scalar(), fmt::join(keys, ", ")));
    }
  }
  return absl::OkStatus();
}

bool YamlFields::Has(const std::string& key) const {
  const auto found = values_.find(key);
  return found != values_.end() && !found->second.IsNull();
}

absl::StatusOr<YAML::Node> YamlFields::Get(const std::string& key) const {
  if (!Has(key)) return ErrorAt(node_, fmt::format("\"{}\" is missing", key));
  return values_.at(key);
}

absl::StatusOr<std::string> YamlFields::Text(const std::string& key) const {
  ASSIGN_OR_RETURN(const YAML::Node node, Get(key));
  return AsText(node, key);
}

absl::StatusOr<double> YamlFields::Number(const std::string& key) const {
  ASSIGN_OR_RETURN(const YAML::Node node, Get(key));
  return AsNumber(node, key);
}

absl::StatusOr<std::vector<YAML::Node>> YamlFields::List(const std::string& key) const {
  if (!Has(key)) return std::vector<YAML::Node>();
  const YAML::Node& node = values_.at(key);
  if (node.IsMap()) return ErrorAt(node, fmt::format("{} must be a list", key));
  if (node.IsScalar()) return std::vector<YAML::Node>(1, node);
  return std::vector<YAML::Node>(node.begin(), node.end());
}

}  // namespace wayfix::client
