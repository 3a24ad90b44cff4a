#include "server/pipeline/paper_recipe.h"

#include <utility>

#include "server/belief/verdict.h"
#include "server/features/dense/working_image.h"
#include "server/place/views/upright.h"
#include "server/place/votes/vote_model.h"

namespace wayfix {

PlaceAnswer VoteOnPlace(const Frame& frame, const MapSnapshot& map) {
  const cv::Mat1b working = WorkingImage(frame.grey);
  if (!ShowsAnything(frame, working)) return {.status = FrameStatus::kFeatureless};
  thread_local DenseSift sift;
  sift.SetImage(working);
  VoteTally tally = map.model->votes().Tally(sift);
  PlaceAnswer answer{.votes = std::move(tally.ranking), .possible_votes = tally.possible_votes};
  // The model still has a place that was removed after it was trained.
  std::erase_if(answer.votes, [&](const PlaceVotes& entry) {
    return map.topology->Find(entry.place) == nullptr;
  });
  SummarizeVotes(answer);
  return answer;
}

void SummarizeVotes(PlaceAnswer& answer) {
  for (const PlaceVotes& entry : answer.votes) {
    if (answer.candidates.size() == kMaxCandidates) break;
    const double share =
        answer.possible_votes == 0 ? 1 : static_cast<double>(entry.votes) / answer.possible_votes;
    answer.candidates.push_back({.place = entry.place, .probability = share});
  }
  const bool unanimous = !answer.votes.empty() && answer.votes[0].votes == answer.possible_votes;
  answer.status = unanimous ? FrameStatus::kLocalized : FrameStatus::kAmbiguous;
  if (unanimous) answer.place = answer.votes[0].place;
}

std::vector<WeightedPlace> LeadingPlaces(const PlaceAnswer& answer) {
  constexpr std::size_t kLeadingPlaces = 3;
  std::vector<WeightedPlace> places;
  for (const PlaceVotes& entry : answer.votes) {
    if (places.size() == kLeadingPlaces) break;
    places.push_back(
        {.place = entry.place, .weight = (entry.votes + 1.0) / (answer.possible_votes + 1)});
  }
  return places;
}

}  // namespace wayfix
