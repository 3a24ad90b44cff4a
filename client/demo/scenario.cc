#include "client/demo/scenario.h"

#include <algorithm>
#include <span>
#include <string>

#include "client/cli/terminal.h"
#include "client/recording/labels.h"
#include "client/sim/simulate.h"
#include "client/site/topology_file.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<Recording> OpenLabelled(const fs::path& path) {
  ASSIGN_OR_RETURN(Recording recording, OpenRecording(path));
  RETURN_IF_ERROR(AssignLabels({}, std::span(&recording, 1)));
  return recording;
}

}  // namespace

absl::StatusOr<Scenario> RenderScenario(const fs::path& folder) {
  ProgressBar bar;
  const SimulateOptions options{.folder = folder,
                                .building = {.unmapped_places = 2},
                                .recording = {.camera = {.size = {480, 360}}}};
  RETURN_IF_ERROR(RunSimulate(options, [&](size_t done, size_t total) {
                    bar.Update("Rendering", done, total);
                  }).status());
  ASSIGN_OR_RETURN(Scenario scenario, OpenScenario(folder / "pass-1", folder / "pass-2"));
  ASSIGN_OR_RETURN(scenario.stray, OpenLabelled(folder / "wing"));
  ASSIGN_OR_RETURN(scenario.topology, LoadTopology(folder / "topology.yaml"));
  return scenario;
}

absl::StatusOr<Scenario> OpenScenario(const fs::path& survey, const fs::path& query) {
  Scenario scenario;
  ASSIGN_OR_RETURN(scenario.survey, OpenLabelled(survey));
  const bool labelled =
      !std::ranges::all_of(scenario.survey.frames, &std::string::empty, &RecordedFrame::place);
  ASSIGN_OR_RETURN(scenario.query, labelled ? OpenLabelled(query) : OpenRecording(query));
  return scenario;
}

}  // namespace wayfix::client
