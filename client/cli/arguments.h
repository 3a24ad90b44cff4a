// Arguments that several commands take.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <google/protobuf/map.h>

#include "client/recording/labels.h"
#include "client/recording/recording.h"
#include "wayfix/v1/map_service.pb.h"

namespace wayfix::client {

struct RecordingArguments {
  std::vector<std::filesystem::path> paths;
  RecordingOptions options;
  LabelOptions labels;
  int every = 1;
};

enum class Labelling { kSkip, kAssign };

// Tells the user what the recordings hold that is not used.
absl::StatusOr<std::vector<Recording>> OpenAll(const RecordingArguments& arguments,
                                               Labelling labelling);

// A label that differs from one of the map's places only in letter case means that place.
void SpellPlacesAsIn(const v1::DescribeMapResponse& map, std::vector<Recording>& recordings);

// Each of `settings` is "name=value". The server judges the names and values.
absl::Status ParseSettings(const std::vector<std::string>& settings,
                           google::protobuf::Map<std::string, std::string>& parameters);

// Asks on a terminal, and refuses elsewhere, unless `yes` has settled it.
absl::Status Confirm(const std::string& question, bool yes);

}  // namespace wayfix::client
