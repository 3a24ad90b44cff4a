#include "server/training/validation.h"

#include <map>
#include <utility>

namespace wayfix {

absl::StatusOr<std::vector<HeldOutVote>> VoteOnHeldOutViews(
    const TrainingRun& run, std::span<const PlaceViews> places,
    std::span<const std::vector<WordGrid>> words, const Vocabulary& vocabulary,
    VoteOptions options) {
  std::vector<Examples> examples;
  std::vector<std::pair<const View*, const WordGrid*>> queries;
  std::map<PlaceId, Profile> prototypes;
  std::map<PlacePair, PairClassifier> classifiers;
  for (std::size_t p = 0; p < places.size(); ++p) {
    const std::vector<bool> held_out = HoldOut(places[p]);
    std::vector<WordGrid> kept;
    for (std::size_t v = 0; v < held_out.size(); ++v) {
      if (held_out[v]) {
        queries.emplace_back(places[p].views[v], &words[p][v]);
      } else {
        kept.push_back(words[p][v]);
      }
    }
    examples.emplace_back(kept, vocabulary.size(), options);
    prototypes.emplace(places[p].place, MeanProfile(examples[p].profiles));
    for (std::size_t earlier = 0; earlier < p; ++earlier) {
      RETURN_IF_ERROR(run.CheckNotCancelled());
      classifiers.emplace(PlacePair(places[earlier].place, places[p].place),
                          TrainPair(examples[earlier], examples[p], options));
    }
  }
  options.all_pairs_up_to = static_cast<int>(places.size());
  ASSIGN_OR_RETURN(
      const VoteModel model,
      VoteModel::Create(options, vocabulary, std::move(prototypes), std::move(classifiers)));
  std::vector<HeldOutVote> votes;
  for (const auto& [view, grid] : queries) {
    RETURN_IF_ERROR(run.CheckNotCancelled());
    votes.push_back({view, model.Tally(*grid)});
  }
  return votes;
}

}  // namespace wayfix
