#include "server/training/report.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <tuple>

#include "server/mapping/survey_check_layout.h"

namespace wayfix {

std::vector<TrainingReport::Confusion> FindConfusions(std::span<const HeldOutVote> votes) {
  std::map<PlaceId, int> asked;
  std::map<std::pair<PlaceId, PlaceId>, int> mistakes;
  for (const HeldOutVote& vote : votes) {
    const PlaceId leader = vote.tally.ranking.front().place;
    ++asked[vote.view->place];
    if (leader != vote.view->place) ++mistakes[{vote.view->place, leader}];
  }
  std::vector<TrainingReport::Confusion> confusions;
  for (const auto& [pair, count] : mistakes) {
    const double share = 1.0 * count / asked[pair.first];
    if (count >= 2 && share >= 0.25) confusions.push_back({pair.first, pair.second, share});
  }
  std::ranges::stable_sort(confusions, std::greater(), &TrainingReport::Confusion::share);
  return confusions;
}

std::vector<PlaceId> FindPlacesNeedingViews(const Topology& topology, std::span<const View> views,
                                            std::span<const TrainingReport::Confusion> confusions) {
  constexpr int kEnoughViews = 5;
  std::map<PlaceId, int> counts;
  for (const auto& [id, place] : topology.places) counts[id] = 0;
  for (const View& view : views) ++counts[view.place];
  std::map<PlaceId, double> mistaken;
  for (const auto& confusion : confusions) mistaken[confusion.place] += confusion.share;
  std::vector<PlaceId> places;
  for (const auto& [place, count] : counts) {
    if (count < kEnoughViews || mistaken[place] >= 0.5) places.push_back(place);
  }
  return places;
}

absl::StatusOr<std::vector<std::string>> FindSurveyWarnings(const TrainingRun& run,
                                                            std::span<const PassSummary> passes) {
  // Refreshed passes differ from the survey by design.
  std::set<PassId> left_out = run.input().refreshed;
  for (const PassSummary& pass : passes) {
    if (pass.verdict.fit == PassVerdict::Fit::kContradicted) left_out.insert(pass.pass);
  }
  std::vector<const View*> posed;
  for (const View& view : run.input().views) {
    if (view.map_from_camera && !left_out.contains(view.pass)) posed.push_back(&view);
  }
  std::ranges::sort(posed, {}, [](const View* view) { return std::tie(view->pass, view->index); });

  const auto read_grey = [&](const View& view) -> absl::StatusOr<cv::Mat1b> {
    RETURN_IF_ERROR(run.CheckNotCancelled());
    ASSIGN_OR_RETURN(const Frame frame, run.Decode(view, {.color = false, .range = false}));
    return frame.grey;
  };
  ASSIGN_OR_RETURN(std::vector<std::string> warnings, FindClashingPasses(posed, read_grey));
  if (const auto& grid = run.input().topology.grid) {
    std::ranges::move(FindPassesOffGrid(posed, *grid), std::back_inserter(warnings));
  }
  return warnings;
}

}  // namespace wayfix
