#include "server/training/report.h"

#include <algorithm>
#include <map>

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

}  // namespace wayfix
