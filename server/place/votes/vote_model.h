#pragma once

#include <map>
#include <span>
#include <vector>

#include <absl/status/statusor.h>

#include "server/map/place_answer.h"
#include "server/place/votes/pair_classifier.h"

namespace wayfix {

struct VoteTally {
  // Anything less marks an error-prone answer (Fazl-Ersi 2012, §4).
  bool unanimous() const { return !ranking.empty() && ranking.front().votes == possible_votes; }

  // The places that stood, most votes first. Between equals, the larger sum of margins leads.
  std::vector<PlaceVotes> ranking;
  int possible_votes = 0;  // One fewer than the places that stood.
};

// Names the place of an image by a vote between each pair of places (Fazl-Ersi 2012, §4).
// Immutable, so threads may share one instance.
class VoteModel {
 public:
  // How many places stand in a map too large for all of them to.
  static constexpr int kShortlistPlaces = 12;

  // `prototypes` has each place's mean profile. A pair without a classifier votes for the nearer
  // one. InvalidArgument if the pieces do not fit each other.
  static absl::StatusOr<VoteModel> Create(const VoteOptions& options, Vocabulary vocabulary,
                                          std::map<PlaceId, Profile> prototypes,
                                          std::map<PlacePair, PairClassifier> classifiers);

  // `sift` holds a WorkingImage. Up to options().all_pairs_up_to places, all stand. In a larger map
  // the first kShortlistPlaces different, known places of `shortlist` do or, if it has none, those
  // with the nearest prototypes.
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
