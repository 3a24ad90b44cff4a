// What `wayfix demo` does.
#pragma once

#include <filesystem>

#include <absl/status/status.h>

namespace wayfix::client {

struct DemoOptions {
  // Recordings to train on and to ask about: both, or neither for the rendered building.
  std::filesystem::path train;
  std::filesystem::path query;
  // Where the JPEG of annotated frames goes. Empty means a new temporary folder.
  std::filesystem::path picture;
  // Afterwards, drives the query round and round for the web page to show, until SIGINT or SIGTERM.
  bool keep_serving = false;
};

// Starts a server of its own, trains, learns landmarks, streams another pass, maps the survey again
// without its poses, and tells standard output what happened. Leaves nothing behind but the
// picture.
absl::Status RunDemo(const DemoOptions& options);

}  // namespace wayfix::client
