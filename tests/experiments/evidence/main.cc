// Fits the evidence model, writes its weights, and judges each site by a fit that left it out.
#include <cstdio>
#include <iterator>
#include <set>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "common/files.h"
#include "tests/experiments/evidence/figures.h"
#include "tests/experiments/evidence/fit.h"
#include "tests/experiments/evidence/weights_file.h"
#include "tests/support/temp_folder.h"

namespace wayfix::fitting {
namespace {

constexpr unsigned kSeed = 2;

std::vector<const Run*> Without(const std::string& site, const std::vector<Run>& runs) {
  std::vector<const Run*> kept;
  for (const Run& run : runs) {
    if (run.trial->site != site) kept.push_back(&run);
  }
  return kept;
}

absl::Status PrintSite(const std::string& site, const std::vector<TrialMap>& maps,
                       const EvidenceModel& model) {
  std::map<std::pair<std::string, bool>, Figures> figures;
  for (const TrialMap& map : maps) {
    if (map.trial->site != site) continue;
    ASSIGN_OR_RETURN(const std::vector<Run> runs, RunDrives(map, model, /*exhaustive=*/false));
    for (const Run& run : runs) {
      for (const RecordedFrame& frame : run.frames) {
        figures[{map.trial->kind, !run.in_order}].Add(frame, frame.outcome);
      }
    }
  }
  for (const auto& [kind, each] : figures) {
    fmt::print("| `{}`{}, {} | {} |\n", site, kind.first.empty() ? "" : ", " + kind.first,
               kind.second ? "single frames" : "in order", each.Row());
  }
  std::fflush(stdout);
  return absl::OkStatus();
}

absl::Status FitAndJudge(const std::string& data, const std::string& weights_file, bool judge) {
  const testing::TempFolder scratch;
  ASSIGN_OR_RETURN(const std::vector<Trial> trials, ListTrials(data, scratch.path()));
  std::vector<TrialMap> maps;
  std::vector<Run> runs;
  std::set<std::string> sites;
  for (const Trial& trial : trials) {
    fmt::print(stderr, "{}, {}\n", trial.site, trial.name);
    ASSIGN_OR_RETURN(maps.emplace_back(), TrainMap(trial));
    ASSIGN_OR_RETURN(std::vector<Run> own,
                     RunDrives(maps.back(), FittedEvidence(), /*exhaustive=*/true));
    std::ranges::move(own, std::back_inserter(runs));
    sites.insert(trial.site);
  }
  RETURN_IF_ERROR(WriteFile(weights_file, WeightsFile(Fit(Without("", runs), kSeed), sites)));
  if (!judge) return absl::OkStatus();

  fmt::print("| Site, left out of the fit | {} |\n|---|---|---|---|---|---|---|---|\n",
             Figures::kColumns);
  for (const std::string& site : sites)
    RETURN_IF_ERROR(PrintSite(site, maps, Fit(Without(site, runs), kSeed)));
  return absl::OkStatus();
}

}  // namespace
}  // namespace wayfix::fitting

int main(int argc, char** argv) {
  CLI::App app("Fits the evidence model, and judges each site by a fit that left it out.");
  std::string data;
  std::string weights_file;
  app.add_option("DATA", data, "The data sets")->required()->check(CLI::ExistingDirectory);
  app.add_option("WEIGHTS", weights_file, "The source file to write")->required();
  bool judge = true;
  app.add_flag("!--weights-only", judge, "Skip the fits that leave a site out");
  CLI11_PARSE(app, argc, argv);
  const absl::Status status = wayfix::fitting::FitAndJudge(data, weights_file, judge);
  if (!status.ok()) fmt::print(stderr, "{}\n", wayfix::MessageOf(status));
  return status.ok() ? 0 : 1;
}
