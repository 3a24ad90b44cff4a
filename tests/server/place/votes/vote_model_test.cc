#include "server/place/votes/vote_model.h"

#include <gmock/gmock.h>

#include "tests/support/expect.h"

namespace wayfix {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

constexpr int kWords = 64;

// An image in which a quarter of the patches each show one of these words.
WordGrid Showing(std::array<std::uint16_t, 4> words) {
  WordGrid grid{.size = {12, 12}};
  for (int patch = 0; patch < 144; ++patch) grid.words.push_back(words[patch % 4]);
  return grid;
}

Profile ProfileOf(std::array<std::uint16_t, 4> words) {
  return BuildProfile(Showing(words), kWords);
}

// Place p shows only word p.
absl::StatusOr<VoteModel> ModelOf(std::uint16_t places,
                                  const std::map<PlacePair, PairClassifier>& classifiers) {
  std::map<PlaceId, Profile> prototypes;
  for (std::uint16_t p = 1; p <= places; ++p) prototypes[PlaceId{p}] = ProfileOf({p, p, p, p});
  return VoteModel::Create(VoteOptions::For(Recipe::kDefault),
                           Vocabulary(std::vector<std::int8_t>(kWords * kSiftDimensions)),
                           prototypes, classifiers);
}

std::pair<PlacePair, PairClassifier> Always(std::uint64_t first, std::uint64_t second,
                                            float margin) {
  return {{PlaceId{first}, PlaceId{second}},
          Discriminant{.weights = Profile(kProfileCells * kWords), .bias = margin}};
}

std::vector<std::pair<int, int>> Ranking(const VoteTally& tally) {
  std::vector<std::pair<int, int>> ranking;
  ranking.reserve(tally.ranking.size());
  for (const auto& [place, votes] : tally.ranking) ranking.emplace_back(place.value, votes);
  return ranking;
}

TEST(VoteModel, APlaceThatWinsEveryPairIsUnanimous) {
  ASSERT_OK_AND_ASSIGN(const auto model,
                       ModelOf(3, {Always(1, 2, -1), Always(1, 3, -1), Always(2, 3, 1)}));

  const VoteTally tally = model.Tally(Showing({1, 1, 1, 1}));

  EXPECT_THAT(Ranking(tally), ElementsAre(Pair(2, 2), Pair(3, 1), Pair(1, 0)));
  EXPECT_TRUE(tally.unanimous());
}

TEST(VoteModel, ARingOfWinsIsNotUnanimousAndMarginsOrderIt) {
  ASSERT_OK_AND_ASSIGN(const auto model,
                       ModelOf(3, {Always(1, 2, 0.5), Always(1, 3, -0.9), Always(2, 3, 0.2)}));

  const VoteTally tally = model.Tally(Showing({1, 1, 1, 1}));

  EXPECT_THAT(Ranking(tally), ElementsAre(Pair(3, 1), Pair(2, 1), Pair(1, 1)));
  EXPECT_FALSE(tally.unanimous());
}

TEST(VoteModel, ATinyMarginAbstains) {
  ASSERT_OK_AND_ASSIGN(const auto model, ModelOf(2, {Always(1, 2, -0.001)}));

  EXPECT_THAT(Ranking(model.Tally(Showing({1, 1, 1, 1}))), ElementsAre(Pair(2, 0), Pair(1, 0)));
}

TEST(VoteModel, InALargeMapOnlyTheShortlistStands) {
  ASSERT_OK_AND_ASSIGN(const auto model, ModelOf(60, {}));
  const std::vector<PlaceId> shortlist = {{9}, {99}, {50}, {9}, {7}};

  const VoteTally tally = model.Tally(Showing({50, 50, 7, 3}), shortlist);

  EXPECT_THAT(Ranking(tally), ElementsAre(Pair(50, 2), Pair(7, 1), Pair(9, 0)));
  EXPECT_EQ(tally.possible_votes, 2);
}

TEST(VoteModel, WithoutAShortlistTheNearestPrototypesStand) {
  ASSERT_OK_AND_ASSIGN(const auto model, ModelOf(60, {}));

  const VoteTally tally = model.Tally(Showing({50, 50, 7, 3}));

  EXPECT_EQ(tally.ranking.size(), VoteModel::kShortlistPlaces);
  EXPECT_THAT(Ranking(tally).front(), Pair(50, VoteModel::kShortlistPlaces - 1));
}

TEST(VoteModel, RefusesPiecesThatDoNotFit) {
  EXPECT_TRUE(testing::FailsWith(ModelOf(0, {}), "no places"));
  EXPECT_TRUE(testing::FailsWith(ModelOf(2, {Always(1, 3, 1)}), "places 1 and 3"));
  EXPECT_TRUE(testing::FailsWith(ModelOf(2, {{{PlaceId{1}, PlaceId{2}}, Discriminant{}}}), "fit"));
}

TEST(Discriminant, PutsTheMeansOfUnequalPlacesAtPlusAndMinusOne) {
  const std::vector<Profile> one = {ProfileOf({1, 2, 3, 4})};
  const std::vector<Profile> two = {ProfileOf({1, 2, 5, 6}), ProfileOf({1, 7, 5, 8})};

  const Discriminant trained = Discriminant::Train(one, two, 0.1);

  EXPECT_NEAR(trained.Margin(one[0]), 1, 1e-4);
  EXPECT_NEAR(trained.Margin(two[0]) + trained.Margin(two[1]), -2, 1e-4);
  EXPECT_EQ(Discriminant::Train(two, two, 0.1).Margin(one[0]), 0);
}

TEST(Discriminant, TrustsASteadyWordOverOneThatComesAndGoes) {
  // Word 1 or 2 tells the places apart. Word 8 leans towards the first, and word 9 the second.
  const std::vector<Profile> first = {ProfileOf({1, 8, 8, 8}), ProfileOf({1, 8, 8, 8}),
                                      ProfileOf({1, 8, 8, 8}), ProfileOf({1, 9, 9, 9})};
  const std::vector<Profile> second = {ProfileOf({2, 9, 9, 9}), ProfileOf({2, 9, 9, 9}),
                                       ProfileOf({2, 9, 9, 9}), ProfileOf({2, 8, 8, 8})};

  EXPECT_GT(Discriminant::Train(first, second, 0.1).Margin(first[3]), 0.5);
  EXPECT_LT(Discriminant::Train(first, second, 1000).Margin(first[3]), 0);
}

TEST(VoteOptions, ReadBackWhatTheyWrite) {
  const VoteOptions written = VoteOptions::For(Recipe::kDefault);
  VoteOptions read;
  ParameterReader reader(written.ToParameters());

  read.ReadFrom(reader);

  EXPECT_OK(reader.Finish());
  EXPECT_EQ(read.sift, written.sift);
  EXPECT_EQ(read.classifier, ClassifierKind::kDiscriminant);
  EXPECT_EQ(read.ToParameters(), written.ToParameters());
}

}  // namespace
}  // namespace wayfix
