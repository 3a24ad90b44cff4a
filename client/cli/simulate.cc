#include "client/cli/simulate.h"

#include "client/cli/terminal.h"
#include "common/status.h"

namespace wayfix::client {

absl::Status RunSimulateCommand(const Context& /*context*/, const SimulateOptions& options) {
  ProgressBar bar;
  ASSIGN_OR_RETURN(const auto recordings, RunSimulate(options, [&](size_t done, size_t total) {
                     bar.Update("Rendering", done, total);
                   }));
  bar.Clear();
  Table table({"RECORDING", "FRAMES"});
  for (const auto& [folder, frames] : recordings) table.AddRow({folder, std::to_string(frames)});
  fmt::print("{}\nNext: wayfix train building {} --topology {}\n", table.ToString(),
             Printable(recordings.front().folder.string()),
             Printable((options.folder / "topology.yaml").string()));
  return absl::OkStatus();
}

}  // namespace wayfix::client
