#include "common/parameters.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/status.h"

namespace wayfix {

const std::string* ParameterReader::Find(std::string_view name) {
  known_.emplace(name);
  const auto found = given_.find(name);
  return found == given_.end() ? nullptr : &found->second;
}

void ParameterReader::Read(std::string_view name, bool& value) {
  Read(name, value,
       {{"true", true}, {"false", false}, {"on", true}, {"off", false}, {"1", true}, {"0", false}});
}

void ParameterReader::Read(std::string_view name, int& value, int min, int max) {
  const std::string* text = Find(name);
  if (text == nullptr) return;
  if (int parsed = 0; absl::SimpleAtoi(*text, &parsed) && parsed >= min && parsed <= max) {
    value = parsed;
    return;
  }
  status_.Update(
      InvalidArgument("{} is '{}'; must be a whole number from {} to {}", name, *text, min, max));
}

void ParameterReader::Read(std::string_view name, float& value, double min, double max) {
  double wide = value;
  Read(name, wide, min, max);
  value = static_cast<float>(wide);
}

void ParameterReader::Read(std::string_view name, double& value, double min, double max) {
  const std::string* text = Find(name);
  if (text == nullptr) return;
  if (double parsed = 0; absl::SimpleAtod(*text, &parsed) && parsed >= min && parsed <= max) {
    value = parsed;
    return;
  }
  status_.Update(
      InvalidArgument("{} is '{}'; must be a number from {} to {}", name, *text, min, max));
}

int ParameterReader::Choose(std::string_view name, const std::vector<std::string_view>& words) {
  const std::string* text = Find(name);
  if (text == nullptr) return -1;
  const std::string word = absl::AsciiStrToLower(*text);
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == word) return static_cast<int>(i);
  }
  status_.Update(
      InvalidArgument("{} is '{}'; must be one of {}", name, *text, fmt::join(words, ", ")));
  return -1;
}

absl::Status ParameterReader::Finish() const {
  for (const auto& [name, value] : given_) {
    if (!known_.contains(name)) {
      return InvalidArgument("there is no parameter '{}'; the names are {}", name,
                             fmt::join(known_, ", "));
    }
  }
  return status_;
}

}  // namespace wayfix
