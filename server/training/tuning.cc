#include "server/training/tuning.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "server/training/validation.h"
#include "server/training/word_finding.h"

namespace wayfix {
namespace {

constexpr int kViewsPerPlace = 48;
constexpr std::array kTunedNames = {"patch_px", "step_px", "words", "levels"};

// The present value first, so that it wins ties.
std::vector<int> Candidates(int present, bool is_fixed, std::initializer_list<int> others) {
  std::vector<int> candidates = {present};
  std::ranges::copy_if(others, std::back_inserter(candidates),
                       [&](int other) { return !is_fixed && other != present; });
  return candidates;
}

// A large map is tuned on a run of consecutive places: neighbours are the hardest to tell apart.
std::vector<PlaceViews> PlacesToTuneOn(std::span<const View> views) {
  std::vector<PlaceViews> places = GroupByPlace(views, kViewsPerPlace);
  if (places.size() <= kValidationPlaces) return places;
  const auto first = places.begin() + (std::ssize(places) - kValidationPlaces) / 2;
  return {first, first + kValidationPlaces};
}

class Tuner {
 public:
  Tuner(const TrainingRun& run, const Parameters& fixed)
      : run_(run), fixed_(fixed), places_(PlacesToTuneOn(run.input().views)) {
    for (const PlaceViews& place : places_) {
      const std::vector<bool> held_out = HoldOut(place);
      for (std::size_t i = 0; i < held_out.size(); ++i) {
        if (!held_out[i]) construction_.push_back(place.views[i]);
      }
    }
  }

  bool can_validate() const { return places_.size() > 1 && construction_.size() > places_.size(); }
  const VoteOptions& best() const { return best_; }

  // One clustering serves every vocabulary size, since each keeps the largest clusters.
  absl::Status TryLayout(VoteOptions options) {
    const std::vector<int> sizes =
        Candidates(options.words, fixed_.contains("words"), {200, 300, 400});
    options.words = std::ranges::max(sizes);
    ASSIGN_OR_RETURN(const Vocabulary largest, FindWords(run_, construction_, options));
    for (const int size : sizes) {
      options.words = size;
      RETURN_IF_ERROR(TryVocabulary(largest.Truncated(size), options));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status TryVocabulary(const Vocabulary& vocabulary, const VoteOptions& options) {
    std::vector<std::vector<WordGrid>> words(places_.size());
    RETURN_IF_ERROR(run_.ForEach("tuning", words.size(), [&](int p) -> absl::Status {
      ASSIGN_OR_RETURN(words[p], AssignWords(run_, places_[p].views, vocabulary, options.sift));
      return absl::OkStatus();
    }));
    const bool levels_fixed =
        fixed_.contains("levels") || options.classifier != ClassifierKind::kHierarchy;
    std::vector<VoteOptions> trials;
    for (const int levels : Candidates(options.levels, levels_fixed, {0, 1, 2, 3, 4})) {
      trials.emplace_back(options).levels = levels;
      if (!trials.back().Validate().ok()) trials.pop_back();
    }
    std::vector<std::ptrdiff_t> right(trials.size());
    RETURN_IF_ERROR(run_.ForEach("tuning", trials.size(), [&](int t) -> absl::Status {
      ASSIGN_OR_RETURN(const auto votes,
                       VoteOnHeldOutViews(run_, places_, words, vocabulary, trials[t]));
      right[t] = std::ranges::count_if(votes, [](const HeldOutVote& vote) {
        return vote.tally.ranking.front().place == vote.view->place;
      });
      return absl::OkStatus();
    }));
    if (const auto most = std::ranges::max_element(right); *most > most_right_) {
      most_right_ = *most;
      best_ = trials[most - right.begin()];
    }
    return absl::OkStatus();
  }

  const TrainingRun& run_;
  const Parameters& fixed_;
  std::vector<PlaceViews> places_;
  std::vector<const View*> construction_;
  VoteOptions best_;
  std::ptrdiff_t most_right_ = -1;
};

}  // namespace

absl::StatusOr<TunedOptions> Tune(const TrainingRun& run, const VoteOptions& options,
                                  const Parameters& fixed) {
  Tuner tuner(run, fixed);
  if (!tuner.can_validate()) {
    return FailedPrecondition(
        "tuning needs two or more places, and a place with a second view to validate on");
  }
  for (const int cell_px : Candidates(options.sift.cell_px, fixed.contains("patch_px"), {4, 8})) {
    for (const int step_px : Candidates(options.sift.step_px, fixed.contains("step_px"), {8, 16})) {
      VoteOptions trial = options;
      trial.sift.cell_px = cell_px;
      trial.sift.step_px = step_px;
      RETURN_IF_ERROR(tuner.TryLayout(trial));
    }
  }
  TunedOptions tuned{.options = tuner.best()};
  const Parameters all = tuned.options.ToParameters();
  for (const std::string name : kTunedNames) {
    if (!fixed.contains(name)) tuned.chosen.emplace(name, all.at(name));
  }
  if (options.classifier != ClassifierKind::kHierarchy) tuned.chosen.erase("levels");
  return tuned;
}

}  // namespace wayfix
