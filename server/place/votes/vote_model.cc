#include "server/place/votes/vote_model.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "common/status.h"

namespace wayfix {
namespace {

bool Fits(const PairClassifier& classifier, int words, const VoteOptions& options) {
  if (const auto* hierarchy = std::get_if<Hierarchy>(&classifier)) {
    return options.classifier == ClassifierKind::kHierarchy &&
           hierarchy->Fits({.words = words, .levels = options.levels});
  }
  const auto& discriminant = std::get<Discriminant>(classifier);
  return std::ssize(discriminant.weights) == kProfileCells * words &&
         std::isfinite(discriminant.scale + discriminant.bias);
}

}  // namespace

struct VoteModel::Standing {
  PlaceId place;
  float similarity = 0;  // Of the image to the place's prototype.
  int votes = 0;
  float margins = 0;
};

absl::StatusOr<VoteModel> VoteModel::Create(const VoteOptions& options, Vocabulary vocabulary,
                                            std::map<PlaceId, Profile> prototypes,
                                            std::map<PlacePair, PairClassifier> classifiers) {
  const int words = vocabulary.size();
  if (words == 0 || words > options.words) {
    return InvalidArgument("the vocabulary has {} words; must have 1 to {}", words, options.words);
  }
  if (prototypes.empty()) return InvalidArgument("there are no places to vote for");
  for (const auto& [place, prototype] : prototypes) {
    if (std::ssize(prototype) != kProfileCells * words) {
      return InvalidArgument("the prototype of place {} does not fit the vocabulary", place.value);
    }
  }
  for (const auto& [pair, classifier] : classifiers) {
    if (pair.first >= pair.second || !prototypes.contains(pair.first) ||
        !prototypes.contains(pair.second) || !Fits(classifier, words, options)) {
      return InvalidArgument("the classifier of places {} and {} does not fit the model",
                             pair.first.value, pair.second.value);
    }
  }
  return VoteModel(options, std::move(vocabulary), std::move(prototypes), std::move(classifiers));
}

VoteModel::VoteModel(const VoteOptions& options, Vocabulary vocabulary,
                     std::map<PlaceId, Profile> prototypes,
                     std::map<PlacePair, PairClassifier> classifiers)
    : options_(options),
      vocabulary_(std::move(vocabulary)),
      prototypes_(std::move(prototypes)),
      classifiers_(std::move(classifiers)) {}

VoteTally VoteModel::Tally(DenseSift& sift, std::span<const PlaceId> shortlist) const {
  return Tally(vocabulary_.Assign(sift.Describe(options_.sift)), shortlist);
}

VoteTally VoteModel::Tally(const WordGrid& words, std::span<const PlaceId> shortlist) const {
  const Profile profile = BuildProfile(words, vocabulary_.size());
  const Pyramid pyramid =
      options_.classifier == ClassifierKind::kHierarchy
          ? BuildPyramid(words, {.words = vocabulary_.size(), .levels = options_.levels})
          : Pyramid();
  std::vector<Standing> standings = Nominate(profile, shortlist);
  for (auto first = standings.begin(); first != standings.end(); ++first) {
    for (auto second = first + 1; second != standings.end(); ++second) {
      const float margin = Margin(*first, *second, profile, pyramid);
      if (std::abs(margin) > options_.least_margin) ++(margin > 0 ? first : second)->votes;
      first->margins += margin;
      second->margins -= margin;
    }
  }
  std::ranges::stable_sort(standings, std::greater(), [](const Standing& standing) {
    return std::tuple(standing.votes, standing.margins, standing.similarity);
  });
  VoteTally tally{.possible_votes = static_cast<int>(standings.size()) - 1};
  tally.ranking.reserve(standings.size());
  for (const Standing& standing : standings) {
    tally.ranking.push_back({.place = standing.place, .votes = standing.votes});
  }
  return tally;
}

// In order of id.
std::vector<VoteModel::Standing> VoteModel::Nominate(const Profile& profile,
                                                     std::span<const PlaceId> shortlist) const {
  const bool all_stand = std::ssize(prototypes_) <= options_.all_pairs_up_to;
  std::vector<Standing> standings;
  for (const PlaceId place : shortlist) {
    if (all_stand || standings.size() == kShortlistPlaces) break;
    const auto found = prototypes_.find(place);
    if (found != prototypes_.end() && std::ranges::count(standings, place, &Standing::place) == 0) {
      standings.push_back({.place = place, .similarity = Similarity(profile, found->second)});
    }
  }
  if (standings.empty()) {
    for (const auto& [place, prototype] : prototypes_) {
      standings.push_back({.place = place, .similarity = Similarity(profile, prototype)});
    }
  }
  if (!all_stand && standings.size() > kShortlistPlaces) {
    std::ranges::stable_sort(standings, std::greater(), &Standing::similarity);
    standings.resize(kShortlistPlaces);
  }
  std::ranges::sort(standings, {}, &Standing::place);
  return standings;
}

float VoteModel::Margin(const Standing& first, const Standing& second, const Profile& profile,
                        const Pyramid& pyramid) const {
  const auto found = classifiers_.find({first.place, second.place});
  if (found == classifiers_.end()) {
    // Scaled like a discriminant's, for prototypes that have a cosine of a half.
    return 2 * (first.similarity - second.similarity);
  }
  if (const auto* hierarchy = std::get_if<Hierarchy>(&found->second)) {
    return hierarchy->Margin(pyramid, options_.hierarchy);
  }
  return std::get<Discriminant>(found->second).Margin(profile);
}

}  // namespace wayfix
