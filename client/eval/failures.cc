#include "client/eval/failures.h"

#include <algorithm>
#include <functional>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>

#include <absl/strings/ascii.h>

namespace wayfix::client {
namespace {

// What is left of a reason without its numbers and quoted names.
std::string Wording(std::string_view reason) {
  std::string wording;
  char quote = 0;
  for (std::size_t i = 0; i < reason.size(); ++i) {
    const char letter = reason[i];
    // An apostrophe within a word neither opens nor closes a name.
    const bool starts_word = i == 0 || reason[i - 1] == ' ';
    const bool ends_word = i + 1 == reason.size() || !absl::ascii_isalnum(reason[i + 1]);
    if (quote != 0) {
      if (letter == quote && ends_word) quote = 0;
    } else if ((letter == '\'' || letter == '"') && starts_word) {
      quote = letter;
    } else if (absl::ascii_isalpha(letter)) {
      wording += letter;
    }
  }
  return wording;
}

}  // namespace

std::vector<FailureGroup> GroupFailures(std::span<const Trial> trials) {
  std::vector<FailureGroup> groups;
  std::map<std::string, std::size_t> group_by_wording;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Trial& trial = trials[i];
    const Outcome outcome = trial.outcome();
    if (outcome != Outcome::kWrongFix && outcome != Outcome::kMiss) continue;
    std::string reason = trial.localized ? trial.mistake : trial.status;
    if (!trial.localized && !trial.reason.empty()) reason += ": " + trial.reason;
    const auto [group, is_new] = group_by_wording.emplace(Wording(reason), groups.size());
    if (is_new) groups.push_back({trial.localized, std::move(reason)});
    groups[group->second].trials.push_back(i);
  }
  std::ranges::sort(groups, std::greater(), [&](const FailureGroup& group) {
    return std::tuple(group.wrong_fixes, group.trials.size(), trials.size() - group.trials.front());
  });
  return groups;
}

}  // namespace wayfix::client
