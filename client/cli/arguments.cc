#include "client/cli/arguments.h"

#include <unistd.h>

#include <iostream>
#include <utility>

#include <absl/strings/match.h>

#include "client/cli/terminal.h"
#include "client/recording/frame_check.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

// Tells each only once.
void TellNotes(std::vector<Recording>& recordings) {
  for (Recording& recording : recordings) {
    for (const std::string& note : std::exchange(recording.notes, {}))
      Note(recording.name + ": " + note);
  }
}

}  // namespace

absl::StatusOr<std::vector<Recording>> OpenAll(const RecordingArguments& arguments,
                                               Labelling labelling) {
  ASSIGN_OR_RETURN(std::vector<Recording> recordings,
                   OpenRecordings(arguments.paths, arguments.options));
  if (labelling == Labelling::kAssign) RETURN_IF_ERROR(AssignLabels(arguments.labels, recordings));
  for (Recording& recording : recordings) {
    KeepEvery(arguments.every, recording);
    if (labelling == Labelling::kAssign) NoteProjectorDots(recording);
  }
  TellNotes(recordings);
  return recordings;
}

void SpellPlacesAsIn(const v1::DescribeMapResponse& map, std::vector<Recording>& recordings) {
  std::vector<std::string> known;
  for (const v1::PlaceSummary& place : map.places()) known.push_back(place.name());
  SpellPlacesAlike(known, recordings);
  TellNotes(recordings);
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
