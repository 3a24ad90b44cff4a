#include "server/training/train.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "server/model/model.h"
#include "server/model/stored_parts.h"
#include "server/training/report.h"
#include "server/training/structure_training.h"
#include "server/training/train_views.h"
#include "server/training/training_run.h"
#include "server/training/vote_training.h"

namespace wayfix {
namespace {

struct Options {
  VoteOptions votes;
  ViewTrainingOptions views;
};

absl::StatusOr<Options> ReadOptions(const TrainingSettings& settings) {
  Options options{.votes = VoteOptions::For(settings.recipe)};
  ParameterReader reader(settings.parameters);
  options.votes.ReadFrom(reader);
  if (settings.recipe == Recipe::kDefault) options.views.ReadFrom(reader);
  RETURN_IF_ERROR(reader.Finish());
  RETURN_IF_ERROR(options.votes.Validate());
  return options;
}

absl::StatusOr<std::vector<TrainingReport::Confusion>> IndexViews(
    TrainingRun& run, const ViewTrainingOptions& options) {
  const ViewTrainingInput input{.views = run.input().views,
                                .read_pixels = run.input().read_pixels,
                                .parts = run.input().parts,
                                .previous = run.previous(),
                                .for_each = std::bind_front(&TrainingRun::ForEach, &run),
                                .options = options};
  ASSIGN_OR_RETURN(const std::vector<PlaceConfusion> found, TrainViews(input, run.manifest()));
  std::vector<TrainingReport::Confusion> confusions;
  confusions.reserve(found.size());
  for (const auto& [place, mistaken_for, share] : found) {
    confusions.push_back({place, mistaken_for, share});
  }
  return confusions;
}

// Writes the list of views in parts by range of id, so that new views leave older parts unchanged.
absl::Status WriteCatalog(TrainingRun& run) {
  constexpr std::uint64_t kIdsPerPart = 512;
  std::map<std::uint64_t, CatalogPart> parts;
  for (const View& view : run.input().views) {
    parts[view.id.value / kIdsPerPart].views.push_back(view);
  }
  for (const auto& [number, part] : parts) {
    const std::string name = fmt::format("{}{}", CatalogPart::kPrefix, number);
    RETURN_IF_ERROR(run.Write(name, SerializePart(part)).status());
  }
  return absl::OkStatus();
}

// The views of a stored model, sorted by id. Empty if there is no model of this kind.
absl::StatusOr<std::vector<View>> ViewsOf(const Manifest* manifest, const PartStore& parts) {
  std::vector<View> views;
  if (manifest == nullptr || manifest->kind != kModelKind) return views;
  for (const auto& [name, id] : manifest->parts) {
    if (!name.starts_with(CatalogPart::kPrefix)) continue;
    ASSIGN_OR_RETURN(CatalogPart catalog, ReadPart<CatalogPart>(parts, id));
    std::ranges::move(catalog.views, std::back_inserter(views));
  }
  std::ranges::sort(views, {}, &View::id);
  return views;
}

void CountParts(const TrainingRun& run, const Manifest& manifest, TrainingReport& report) {
  for (const auto& [name, id] : manifest.parts) {
    ++(run.Previous(name) == id ? report.parts_reused : report.parts_trained);
  }
}

}  // namespace

absl::Status ValidateTrainingSettings(const TrainingSettings& settings) {
  return ReadOptions(settings).status();
}

absl::StatusOr<TrainedModel> Train(const TrainingInput& input, const TrainingSettings& settings) {
  ASSIGN_OR_RETURN(const Options options, ReadOptions(settings));
  if (input.views.empty()) return FailedPrecondition("the map has no views to train on");
  ASSIGN_OR_RETURN(const std::vector<View> views_before, ViewsOf(input.previous, input.parts));
  TrainingRun run(input);
  run.manifest() = {.kind = kModelKind, .settings = settings};
  TrainingReport report;

  ASSIGN_OR_RETURN(const TrainedVotes votes, TrainVotes(run, settings, options.votes));
  report.chosen = votes.tuned;
  if (settings.recipe == Recipe::kPaper) {
    report.confusions = FindConfusions(votes.held_out);
  } else {
    ASSIGN_OR_RETURN(report.confusions, IndexViews(run, options.views));
  }
  ASSIGN_OR_RETURN(report.passes, TrainStructure(run, views_before));
  RETURN_IF_ERROR(WriteCatalog(run));

  report.need_more_views = FindPlacesNeedingViews(input.topology, input.views, report.confusions);
  report.seen_one_way = FindSeenOneWay(input.views);
  ASSIGN_OR_RETURN(report.warnings, FindSurveyWarnings(run, report.passes));
  CountParts(run, run.manifest(), report);
  return TrainedModel{.manifest = std::move(run.manifest()), .report = std::move(report)};
}

}  // namespace wayfix
