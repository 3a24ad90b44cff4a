#include "server/training/vote_training.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <utility>

#include "server/model/stored_parts.h"
#include "server/training/pair_choice.h"
#include "server/training/tuning.h"
#include "server/training/word_finding.h"

namespace wayfix {
namespace {

template <typename Part>
std::string NameOf(std::string_view key = "") {
  return fmt::format("{}{}", Part::kPrefix, key);
}

// The vocabulary of the model before, if it was made as this one would be and still suits the map.
std::optional<VocabularyPart> LastingVocabulary(const TrainingRun& run,
                                                const TrainingSettings& settings,
                                                const VoteOptions& options) {
  const TrainingInput& input = run.input();
  const std::optional<PartId> id = run.Previous(NameOf<VocabularyPart>());
  if (!id || input.previous->settings.tune != settings.tune) return std::nullopt;
  auto part = ReadPart<VocabularyPart>(input.parts, *id);
  if (!part.ok() || !OptionsOf(*part).ok()) return std::nullopt;
  Parameters wanted = part->tuned;
  wanted.merge(options.ToParameters());
  const auto newer = std::ranges::count_if(
      input.views, [&](const View& view) { return view.id > part->newest_view; });
  if (wanted != part->options || 2 * newer > std::ssize(input.views) ||
      (settings.tune && input.previous->settings != settings)) {
    return std::nullopt;
  }
  return *std::move(part);
}

absl::StatusOr<VocabularyPart> ChooseVocabulary(const TrainingRun& run,
                                                const TrainingSettings& settings,
                                                const VoteOptions& options) {
  if (auto lasting = LastingVocabulary(run, settings, options)) return *std::move(lasting);
  TunedOptions tuned{.options = options};
  if (settings.tune) {
    ASSIGN_OR_RETURN(tuned, Tune(run, options, settings.parameters));
  }
  std::vector<const View*> views;
  for (const View& view : run.input().views) views.push_back(&view);
  ASSIGN_OR_RETURN(const Vocabulary vocabulary, FindWords(run, views, tuned.options));
  return VocabularyPart{.options = tuned.options.ToParameters(),
                        .tuned = tuned.chosen,
                        .newest_view = views.back()->id,
                        .centers = vocabulary.centers()};
}

// Only prototypes stay in memory. Words go to the store, and are read back a pair at a time.
class VoteTrainer {
 public:
  VoteTrainer(TrainingRun& run, const VoteOptions& options, Vocabulary vocabulary,
              PartId vocabulary_id)
      : run_(run),
        options_(options),
        vocabulary_(std::move(vocabulary)),
        places_(GroupByPlace(run.input().views, kMaxPlaceViews)),
        words_(places_.size()),
        prototypes_(places_.size()) {
    for (const PlaceViews& place : places_) {
      std::string inputs = vocabulary_id.Bytes() + std::to_string(place.place.value);
      for (const View* view : place.views) {
        inputs += fmt::format(" {}:{}", view->id.value, view->content.Bytes());
      }
      keys_.push_back(Digest::Of(inputs).Hex());
    }
  }

  absl::Status DescribePlaces() {
    return run_.ForEach("describing places", places_.size(),
                        [&](int p) { return ReusePlace(p) ? absl::OkStatus() : DescribePlace(p); });
  }

  absl::Status TrainPairs() {
    std::vector<std::pair<int, int>> pending;
    for (const auto& [first, second] : ChoosePairs(prototypes_, run_.input(), options_)) {
      const std::pair pair(IndexOf(first), IndexOf(second));
      if (!run_.Reuse(PairName(pair))) pending.push_back(pair);
    }
    return run_.ForEach("training pairs", pending.size(), [&](int i) -> absl::Status {
      const auto [first, second] = pending[i];
      ASSIGN_OR_RETURN(const auto first_words, ReadWords(first));
      ASSIGN_OR_RETURN(const auto second_words, ReadWords(second));
      const PairPart part{
          .pair = {places_[first].place, places_[second].place},
          .classifier = TrainPair(Examples(first_words, vocabulary_.size(), options_),
                                  Examples(second_words, vocabulary_.size(), options_), options_)};
      return run_.Write(PairName(pending[i]), SerializePart(part)).status();
    });
  }

  // Votes on held-out views, within groups of consecutive places.
  absl::StatusOr<std::vector<HeldOutVote>> Validate() const {
    const std::size_t groups = (places_.size() + kValidationPlaces - 1) / kValidationPlaces;
    std::vector<std::vector<HeldOutVote>> votes(groups);
    RETURN_IF_ERROR(run_.ForEach("validating", votes.size(), [&](int group) -> absl::Status {
      const std::size_t first = group * places_.size() / groups;
      std::vector<std::vector<WordGrid>> words((group + 1) * places_.size() / groups - first);
      for (std::size_t i = 0; i < words.size(); ++i) {
        ASSIGN_OR_RETURN(words[i], ReadWords(first + i));
      }
      ASSIGN_OR_RETURN(votes[group],
                       VoteOnHeldOutViews(run_, std::span(places_).subspan(first, words.size()),
                                          words, vocabulary_, options_));
      return absl::OkStatus();
    }));
    std::vector<HeldOutVote> all;
    for (auto& group : votes) std::ranges::move(group, std::back_inserter(all));
    return all;
  }

 private:
  int IndexOf(PlaceId place) const {
    return std::ranges::lower_bound(places_, place, {}, &PlaceViews::place) - places_.begin();
  }

  std::string PairName(std::pair<int, int> pair) const {
    return NameOf<PairPart>(Digest::Of(keys_[pair.first] + keys_[pair.second]).Hex());
  }

  bool ReusePlace(int p) {
    const std::optional<PartId> words = run_.Reuse(NameOf<WordsPart>(keys_[p]));
    const std::optional<PartId> prototype = run_.Reuse(NameOf<PrototypePart>(keys_[p]));
    if (!words || !prototype) return false;
    auto part = ReadPart<PrototypePart>(run_.input().parts, *prototype);
    if (!part.ok() || part->place != places_[p].place ||
        std::ssize(part->prototype) != kProfileCells * vocabulary_.size()) {
      return false;
    }
    words_[p] = *words;
    prototypes_[p] = *std::move(part);
    return true;
  }

  absl::Status DescribePlace(int p) {
    ASSIGN_OR_RETURN(auto words, AssignWords(run_, places_[p].views, vocabulary_, options_.sift));
    std::vector<Profile> profiles;
    profiles.reserve(words.size());
    for (const WordGrid& grid : words) profiles.push_back(BuildProfile(grid, vocabulary_.size()));
    prototypes_[p] = {.place = places_[p].place, .prototype = MeanProfile(profiles)};
    ASSIGN_OR_RETURN(words_[p], run_.Write(NameOf<WordsPart>(keys_[p]),
                                           SerializePart(WordsPart{std::move(words)})));
    return run_.Write(NameOf<PrototypePart>(keys_[p]), SerializePart(prototypes_[p])).status();
  }

  // Words that were damaged in the store are found again from the views.
  absl::StatusOr<std::vector<WordGrid>> ReadWords(std::size_t p) const {
    auto part = ReadPart<WordsPart>(run_.input().parts, words_[p]);
    const auto fits = [&](const WordGrid& grid) { return grid.Fits(vocabulary_.size()); };
    if (part.ok() && part->views.size() == places_[p].views.size() &&
        std::ranges::all_of(part->views, fits)) {
      return std::move(part->views);
    }
    return AssignWords(run_, places_[p].views, vocabulary_, options_.sift);
  }

  TrainingRun& run_;
  VoteOptions options_;
  Vocabulary vocabulary_;
  // These four have one entry for each place.
  std::vector<PlaceViews> places_;
  std::vector<std::string> keys_;  // A digest of all that the place's words depend on.
  std::vector<PartId> words_;
  std::vector<PrototypePart> prototypes_;
};

}  // namespace

absl::StatusOr<TrainedVotes> TrainVotes(TrainingRun& run, const TrainingSettings& settings,
                                        const VoteOptions& options) {
  ASSIGN_OR_RETURN(const VocabularyPart vocabulary, ChooseVocabulary(run, settings, options));
  ASSIGN_OR_RETURN(const VoteOptions chosen, OptionsOf(vocabulary));
  ASSIGN_OR_RETURN(const PartId id, run.Write(NameOf<VocabularyPart>(), SerializePart(vocabulary)));
  VoteTrainer trainer(run, chosen, Vocabulary(vocabulary.centers), id);
  RETURN_IF_ERROR(trainer.DescribePlaces());
  RETURN_IF_ERROR(trainer.TrainPairs());
  TrainedVotes trained{.tuned = vocabulary.tuned};
  // The paper's recipe has only its votes to report confusions from.
  if (settings.recipe == Recipe::kPaper) {
    ASSIGN_OR_RETURN(trained.held_out, trainer.Validate());
  }
  return trained;
}

}  // namespace wayfix
