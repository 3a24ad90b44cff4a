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
  const std::filesystem::path& survey = recordings.front().folder;
  fmt::print("{}\nNext: wayfix train {} {} --topology {}\n", table.ToString(),
             options.floors > 1 ? "floor-1" : "building", Printable(survey.string()),
             Printable((survey.parent_path() / "topology.yaml").string()));
  return absl::OkStatus();
}

}  // namespace wayfix::client
