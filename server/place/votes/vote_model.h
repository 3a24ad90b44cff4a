#pragma once

#include <map>
#include <span>
#include <vector>

#include <absl/status/statusor.h>

#include "server/map/place_answer.h"
#include "server/place/votes/pair_classifier.h"

namespace wayfix {

struct VoteTally {
  // The paper takes any vote that is not unanimous as error-prone (Fazl-Ersi 2012, §4).
  bool unanimous() const { return !ranking.empty() && ranking.front().votes == possible_votes; }

  // The places that took part, most votes first. The larger sum of margins breaks a tie.
  std::vector<PlaceVotes> ranking;
  int possible_votes = 0;  // One fewer than the places that took part.
};

// Names the place of an image by a vote between each pair of places (Fazl-Ersi 2012, §4).
// Immutable, so threads may share one instance.
class VoteModel {
 public:
  // How many places take part in the vote in a map that is too large for all of them to.
  static constexpr int kShortlistPlaces = 12;

  // `prototypes` has each place's mean profile. A pair without a classifier votes for the nearer
  // one. InvalidArgument if the pieces do not fit each other.
  static absl::StatusOr<VoteModel> Create(const VoteOptions& options, Vocabulary vocabulary,
                                          std::map<PlaceId, Profile> prototypes,
                                          std::map<PlacePair, PairClassifier> classifiers);

  // `sift` holds a WorkingImage. With up to options().all_pairs_up_to places, all take part. In a
  // larger map, the first kShortlistPlaces different, known places of `shortlist` do or, if it has
  // none, those with the nearest prototypes.
  VoteTally Tally(DenseSift& sift, std::span<const PlaceId> shortlist = {}) const;
  VoteTally Tally(const WordGrid& words, std::span<const PlaceId> shortlist = {}) const;

  const VoteOptions& options() const { return options_; }
  const Vocabulary& vocabulary() const { return vocabulary_; }
  const std::map<PlacePair, PairClassifier>& classifiers() const { return classifiers_; }

 private:
  struct Standing;

  VoteModel(const VoteOptions& options, Vocabulary vocabulary,
            std::map<PlaceId, Profile> prototypes, std::map<PlacePair, PairClassifier> classifiers);

  std::vector<Standing> Nominate(const Profile& profile, std::span<const PlaceId> shortlist) const;
  float Margin(const Standing& first, const Standing& second, const Profile& profile,
               const Pyramid& pyramid) const;

  VoteOptions options_;
  Vocabulary vocabulary_;
  std::map<PlaceId, Profile> prototypes_;
  std::map<PlacePair, PairClassifier> classifiers_;
};

}  // namespace wayfix
