// Settings by name, as `--set words=300` gives them, read into typed option structs.
#pragma once

#include <initializer_list>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/status/status.h>

namespace wayfix {

using Parameters = std::map<std::string, std::string, std::less<>>;

// Each Read leaves `value` alone unless the name was given. Finish reports the first bad value, or
// a name that nothing read, together with the names that exist.
class ParameterReader {
 public:
  explicit ParameterReader(Parameters given) : given_(std::move(given)) {}

  void Read(std::string_view name, bool& value);
  void Read(std::string_view name, int& value, int min, int max);
  void Read(std::string_view name, float& value, double min, double max);
  void Read(std::string_view name, double& value, double min, double max);

  template <typename T>
  void Read(std::string_view name, T& value,
            std::initializer_list<std::pair<std::string_view, T>> choices) {
    std::vector<std::string_view> words;
    for (const auto& choice : choices) words.push_back(choice.first);
    if (const int index = Choose(name, words); index >= 0) value = choices.begin()[index].second;
  }

  absl::Status Finish() const;

 private:
  const std::string* Find(std::string_view name);
  int Choose(std::string_view name, const std::vector<std::string_view>& words);

  Parameters given_;
  std::set<std::string, std::less<>> known_;
  absl::Status status_;
};

}  // namespace wayfix
