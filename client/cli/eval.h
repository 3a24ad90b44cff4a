#pragma once

#include <filesystem>

#include "client/cli/localize.h"
#include "client/eval/judge.h"

namespace wayfix::client {

struct EvalOptions {
  StreamArguments stream;  // Never learning.
  RecordingArguments recordings;
  JudgeOptions judge;
  std::filesystem::path report;
  std::filesystem::path csv;
};

// Streams each recording on its own, and scores them together.
absl::Status RunEval(const Context& context, const EvalOptions& options);

}  // namespace wayfix::client
