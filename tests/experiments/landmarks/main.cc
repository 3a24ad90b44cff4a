// Reruns the experiments of Espinace et al., and those of docs/landmark-experiments.md.
#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "common/status.h"
#include "tests/experiments/landmarks/experiments.h"

namespace wayfix::testing {

LandmarkOptions OptionsFor(Parameters variant, const Parameters& given) {
  variant.insert(given.begin(), given.end());
  ParameterReader reader(std::move(variant));
  LandmarkOptions options;
  options.ReadFrom(reader);
  if (const absl::Status status = reader.Finish(); !status.ok()) {
    throw std::invalid_argument(MessageOf(status));
  }
  return options;
}

namespace {

struct Arguments {
  std::vector<std::string> rendered;
  std::vector<std::string> recordings;
  std::string fixations;
  std::string objects;
  std::string stereo;
  std::string viewpoints;
  std::string pictures;
  std::vector<std::string> settings;
  bool no_ablations = false;
};

void Run(const Arguments& arguments) {
  Parameters given;
  for (const std::string& setting : arguments.settings) {
    const std::size_t equals = std::min(setting.find('='), setting.size());
    given[setting.substr(0, equals)] = setting.substr(std::min(equals + 1, setting.size()));
  }
  const auto picture = [&](const char* name) {
    return arguments.pictures.empty() ? "" : std::filesystem::path(arguments.pictures) / name;
  };
  for (const std::string& name : arguments.rendered) {
    if (name == "recall") MeasureRecall(*RenderedSite(6), given, !arguments.no_ablations);
    if (name == "search") MeasureSearchTime(given);
    if (name == "filling") MeasureFilling(given);
    if (name == "laps") MeasureLaps(given);
    if (name == "parking") MeasureParking(given);
  }
  for (const std::string& path : arguments.recordings) {
    MeasureRecall(*RecordedSite(path), given, !arguments.no_ablations);
  }
  if (!arguments.fixations.empty()) MeasureAttention(arguments.fixations, given);
  if (!arguments.objects.empty()) MeasureMasks(arguments.objects, given, picture("objects.jpg"));
  if (!arguments.stereo.empty()) MeasureStereoMasks(arguments.stereo, given, picture("stereo.jpg"));
  if (!arguments.viewpoints.empty()) MeasureViewpoints(arguments.viewpoints, given);
}

}  // namespace
}  // namespace wayfix::testing

int main(int argc, char** argv) {
  const std::vector<std::string> all_rendered = {"recall", "search", "filling", "laps", "parking"};
  wayfix::testing::Arguments arguments;
  CLI::App app("Landmark experiments. With no arguments, all those in the rendered building.");
  app.add_option("recordings", arguments.recordings, "Recordings with range and poses");
  app.add_option("--rendered", arguments.rendered, "Experiments in the rendered building")
      ->check(CLI::IsMember(all_rendered));
  app.add_option("--fixations", arguments.fixations, "A folder of images/ and fixation_maps/");
  app.add_option("--objects", arguments.objects, "A folder of images/ and masks/");
  app.add_option("--stereo", arguments.stereo, "A folder of Middlebury stereo scenes");
  app.add_option("--viewpoints", arguments.viewpoints, "A folder of Oxford affine scenes");
  app.add_option("--pictures", arguments.pictures, "Where to draw the masks")
      ->check(CLI::ExistingDirectory);
  app.add_option("--set", arguments.settings, "NAME=VALUE, for every variant");
  app.add_flag("--no-ablations", arguments.no_ablations, "Only the two recipes");
  CLI11_PARSE(app, argc, argv);
  if (arguments.rendered.empty() && arguments.recordings.empty() &&
      (arguments.fixations + arguments.objects + arguments.stereo + arguments.viewpoints).empty()) {
    arguments.rendered = all_rendered;
  }

  cv::setNumThreads(0);
  try {
    wayfix::testing::Run(arguments);
  } catch (const std::exception& error) {
    fmt::print(stderr, "landmark-experiments: {}\n", error.what());
    return 1;
  }
}
