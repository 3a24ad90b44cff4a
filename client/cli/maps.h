// The commands under `wayfix maps`.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "client/cli/context.h"

namespace wayfix::client {

struct DeleteMapOptions {
  std::string map;
  bool yes = false;
};

struct ArchiveOptions {
  std::string map;
  std::filesystem::path file;
  bool replace = false;  // The file on export, the map on import.
};

struct RenameOptions {
  std::string map;
  std::string place;
  std::string new_name;
};

struct MergeOptions {
  std::string map;
  std::vector<std::string> places;
  std::string into;
};

struct RemoveOptions {
  std::string map;
  std::string place;  // This or `recording`.
  std::string recording;
  bool yes = false;
};

struct RealignOptions {
  std::string map;
  // Where the old survey's origin lies in the new one, and its turns about the new x, y and z in
  // turn.
  double x_m = 0;
  double y_m = 0;
  double z_m = 0;
  double roll_deg = 0;
  double pitch_deg = 0;
  double yaw_deg = 0;
  std::filesystem::path grid;
};

absl::Status RunListMaps(const Context& context);
absl::Status RunCreateMap(const Context& context, const std::string& map);
absl::Status RunShowMap(const Context& context, const std::string& map);
absl::Status RunDeleteMap(const Context& context, const DeleteMapOptions& options);
absl::Status RunExport(const Context& context, const ArchiveOptions& options);
absl::Status RunImport(const Context& context, const ArchiveOptions& options);
absl::Status RunRollBack(const Context& context, const std::string& map);
absl::Status RunCancel(const Context& context, const std::string& map);
absl::Status RunRename(const Context& context, const RenameOptions& options);
absl::Status RunMerge(const Context& context, const MergeOptions& options);
absl::Status RunRemove(const Context& context, const RemoveOptions& options);
absl::Status RunRealign(const Context& context, const RealignOptions& options);

}  // namespace wayfix::client
