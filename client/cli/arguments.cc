#include "client/cli/arguments.h"

#include <unistd.h>

#include <iostream>

#include <absl/strings/match.h>

#include "client/cli/terminal.h"
#include "common/status.h"

namespace wayfix::client {

absl::StatusOr<std::vector<Recording>> OpenAll(const RecordingArguments& arguments,
                                               Labelling labelling) {
  ASSIGN_OR_RETURN(std::vector<Recording> recordings,
                   OpenRecordings(arguments.paths, arguments.options));
  if (labelling == Labelling::kAssign) RETURN_IF_ERROR(AssignLabels(arguments.labels, recordings));
  for (Recording& recording : recordings) KeepEvery(arguments.every, recording);
  return recordings;
}

absl::Status ParseSettings(const std::vector<std::string>& settings,
                           google::protobuf::Map<std::string, std::string>& parameters) {
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.find('=');
    if (equals == 0 || equals == std::string::npos) {
      return InvalidArgument(R"(--set is "{}"; must be NAME=VALUE)", setting);
    }
    parameters[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  return absl::OkStatus();
}

absl::Status Confirm(const std::string& question, bool yes) {
  if (yes) return absl::OkStatus();
  if (isatty(STDIN_FILENO) != 1) return FailedPrecondition("{} Add --yes to confirm.", question);
  fmt::print(stderr, "{} [y/N] ", Printable(question));
  std::string answer;
  std::getline(std::cin, answer);
  if (absl::EqualsIgnoreCase(answer, "y") || absl::EqualsIgnoreCase(answer, "yes")) {
    return absl::OkStatus();
  }
  return Cancelled("nothing was changed");
}

}  // namespace wayfix::client
