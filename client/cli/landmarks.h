// The commands under `wayfix landmarks`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "client/cli/context.h"

namespace wayfix::client {

struct ListLandmarksOptions {
  std::string map;
  std::optional<std::string> place;
  bool all = false;
};

struct ShowLandmarkOptions {
  std::string map;
  std::uint64_t id = 0;
};

struct SaveViewOptions {
  std::string map;
  std::string view;  // Its id, or its source as results give it.
  std::filesystem::path file;
};

struct AddLandmarkOptions {
  std::string map;
  std::string name;
  std::string view;
  std::vector<int> box;  // Left, top, width and height.
};

struct NameLandmarkOptions {
  std::string map;
  std::uint64_t id = 0;
  std::string name;
  bool accept_move = false;
};

struct DeleteLandmarksOptions {
  std::string map;
  std::vector<std::uint64_t> ids;
  std::optional<std::string> place;
  std::optional<std::string> robot;
  std::optional<std::string> since;  // A date and time, or how long ago, such as "90m".
  bool yes = false;
};

absl::Status RunListLandmarks(const Context& context, const ListLandmarksOptions& options);
absl::Status RunShowLandmark(const Context& context, const ShowLandmarkOptions& options);
absl::Status RunSaveView(const Context& context, const SaveViewOptions& options);
absl::Status RunAddLandmark(const Context& context, const AddLandmarkOptions& options);
absl::Status RunNameLandmark(const Context& context, const NameLandmarkOptions& options);
absl::Status RunDeleteLandmarks(const Context& context, const DeleteLandmarksOptions& options);

// A table for `maps show`; empty text if the map has no named landmarks.
std::string DescribeNamedLandmarks(const v1::DescribeMapResponse& map);

}  // namespace wayfix::client
