#include "server/training/train.h"

#include <algorithm>
#include <set>

#include <gmock/gmock.h>

#include "server/features/dense/working_image.h"
#include "server/model/stored_parts.h"
#include "server/place/votes/vote_model.h"
#include "server/structure/structure.h"
#include "tests/server/training/view_set.h"
#include "tests/support/expect.h"

namespace wayfix {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using testing::FailsWith;
using ::testing::IsEmpty;
using ::testing::Key;
using ::testing::Not;
using testing::PanAcross;
using testing::PannedPlaces;
using testing::ViewSet;

// A small sample keeps the tests quick.
TrainingSettings Quick(Recipe recipe, Parameters parameters = {}) {
  parameters.emplace("word_sample", "1500");
  return {.recipe = recipe, .parameters = parameters};
}

VoteTally VotesFor(const Model& model, int photograph, double pan) {
  DenseSift sift;
  sift.SetImage(WorkingImage(PanAcross(photograph, pan).grey));
  return model.votes().Tally(sift);
}

int CountNew(const Manifest& before, const Manifest& after, std::string_view prefix) {
  return std::ranges::count_if(after.parts, [&](const auto& part) {
    const auto old = before.parts.find(part.first);
    return part.first.starts_with(prefix) && (old == before.parts.end() || *old != part);
  });
}

class EachRecipe : public ::testing::TestWithParam<Recipe> {};

INSTANTIATE_TEST_SUITE_P(Train, EachRecipe, ::testing::Values(Recipe::kDefault, Recipe::kPaper));

TEST_P(EachRecipe, NamesThePlaceOfNewFramesUnanimously) {
  const ViewSet set = PannedPlaces(4, 8);

  ASSERT_OK_AND_ASSIGN(const TrainedModel trained, Train(set.Input(), Quick(GetParam())));
  ASSERT_OK_AND_ASSIGN(const auto model, set.Load(trained.manifest));

  int right = 0;
  for (int frame = 0; frame < 40; ++frame) {
    const int place = 1 + frame % 4;
    const VoteTally tally = VotesFor(*model, place, frame / 40.0);
    EXPECT_EQ(tally.possible_votes, 3);
    if (std::cmp_equal(tally.ranking.front().place.value, place) && tally.unanimous()) ++right;
  }
  // On so few views the paper's selection often stops at one word, which a new frame may lack.
  EXPECT_GE(right, GetParam() == Recipe::kPaper ? 28 : 40);
  EXPECT_EQ(model->view_index() != nullptr, GetParam() == Recipe::kDefault);
}

TEST_P(EachRecipe, GivesTheSamePartsOnAnyNumberOfThreads) {
  const ViewSet set = PannedPlaces(3, 5);
  TrainingInput threaded = set.Input();
  threaded.threads = 3;

  ASSERT_OK_AND_ASSIGN(const TrainedModel one, Train(set.Input(), Quick(GetParam())));
  ASSERT_OK_AND_ASSIGN(const TrainedModel three, Train(threaded, Quick(GetParam())));

  EXPECT_EQ(one.manifest.parts, three.manifest.parts);
}

TEST_P(EachRecipe, WorksWithOnePlaceOrOneViewForEach) {
  for (const int places : {1, 3}) {
    const ViewSet set = PannedPlaces(places, 1);
    ASSERT_OK_AND_ASSIGN(const TrainedModel trained, Train(set.Input(), Quick(GetParam())));
    ASSERT_OK_AND_ASSIGN(const auto model, set.Load(trained.manifest));

    const VoteTally tally = VotesFor(*model, places, 0.5);

    EXPECT_EQ(tally.ranking.front().place.value, places);
    EXPECT_TRUE(tally.unanimous());
    EXPECT_EQ(trained.report.need_more_views.size(), places);
  }
}

TEST_P(EachRecipe, ANewPlaceReadsOnlyItsOwnViewsAndTrainsOnlyItsOwnPairs) {
  ViewSet set = PannedPlaces(4, 4);
  ASSERT_OK_AND_ASSIGN(const TrainedModel before, Train(set.Input(), Quick(GetParam())));
  for (const double pan : {0.2, 0.5, 0.8}) set.Add(PanAcross(5, pan), PlaceId{5}, PassId{2});
  TrainingInput input = set.Input(&before.manifest);
  std::set<ViewId> read;
  input.read_pixels = [&](ViewId id) { return set.pixels.at(*read.insert(id).first); };

  ASSERT_OK_AND_ASSIGN(const TrainedModel after, Train(input, Quick(GetParam())));

  EXPECT_THAT(read, ElementsAre(ViewId{17}, ViewId{18}, ViewId{19}));
  EXPECT_EQ(CountNew(before.manifest, after.manifest, PairPart::kPrefix), 4);
  ASSERT_OK_AND_ASSIGN(const auto model, set.Load(after.manifest));
  EXPECT_EQ(VotesFor(*model, 5, 0.5).ranking.front().place, PlaceId{5});
}

TEST_P(EachRecipe, RemovingAPlaceTrainsNoVotesAgain) {
  ViewSet set = PannedPlaces(3, 4);
  ASSERT_OK_AND_ASSIGN(const TrainedModel before, Train(set.Input(), Quick(GetParam())));
  set.RemovePlace(PlaceId{2});

  ASSERT_OK_AND_ASSIGN(const auto after, Train(set.Input(&before.manifest), Quick(GetParam())));

  EXPECT_EQ(CountNew(before.manifest, after.manifest, "votes/"), 0);
  ASSERT_OK_AND_ASSIGN(const auto model, set.Load(after.manifest));
  EXPECT_EQ(VotesFor(*model, 2, 0.5).ranking.size(), 2);
}

TEST_P(EachRecipe, ReportsTwoPlacesThatLookTheSame) {
  ViewSet set = PannedPlaces(3, 12);
  for (int view = 0; view < 12; ++view) {
    set.Add(PanAcross(1, (view + 0.5) / 12), PlaceId{4}, PassId{1});
  }

  ASSERT_OK_AND_ASSIGN(const TrainedModel trained, Train(set.Input(), Quick(GetParam())));

  ASSERT_THAT(trained.report.confusions, Not(IsEmpty()));
  const auto& worst = trained.report.confusions.front();
  EXPECT_EQ((std::set{worst.place, worst.mistaken_for}), (std::set{PlaceId{1}, PlaceId{4}}));
  EXPECT_THAT(trained.report.seen_one_way, Contains(PlaceId{2}));
}

TEST_P(EachRecipe, StopsInEveryStage) {
  const ViewSet set = PannedPlaces(2, 3);
  TrainingInput input = set.Input();
  std::set<std::string> stages;
  input.progress = [&](std::string_view stage, int done, int total) {
    if (done == total) stages.emplace(stage);
  };
  ASSERT_OK(Train(input, Quick(GetParam())));
  ASSERT_THAT(stages, Contains("training pairs"));

  for (const std::string& last : stages) {
    std::stop_source source;
    input.stop = source.get_token();
    input.progress = [&](std::string_view stage, int /*done*/, int /*total*/) {
      EXPECT_FALSE(source.stop_requested()) << stage << " went on after " << last;
      if (stage == last) source.request_stop();
    };
    EXPECT_TRUE(absl::IsCancelled(Train(input, Quick(GetParam())).status())) << last;
  }
}

TEST(Train, AnUnchangedMapReusesEveryPart) {
  const ViewSet set = PannedPlaces(2, 4);
  ASSERT_OK_AND_ASSIGN(const auto first, Train(set.Input(), Quick(Recipe::kDefault)));

  ASSERT_OK_AND_ASSIGN(const auto again,
                       Train(set.Input(&first.manifest), Quick(Recipe::kDefault)));

  EXPECT_EQ(again.report.parts_trained, 0);
  EXPECT_EQ(again.report.parts_reused, first.report.parts_trained);
}

TEST(Train, OtherOptionsOrAMostlyNewMapGetNewWords) {
  ViewSet set = PannedPlaces(2, 2);
  ASSERT_OK_AND_ASSIGN(const auto first, Train(set.Input(), Quick(Recipe::kPaper)));
  ASSERT_OK_AND_ASSIGN(const auto seeded,
                       Train(set.Input(&first.manifest), Quick(Recipe::kPaper, {{"seed", "2"}})));
  for (int view = 0; view < 5; ++view) set.Add(PanAcross(3, view / 5.0), PlaceId{3}, PassId{2});
  ASSERT_OK_AND_ASSIGN(const auto grown, Train(set.Input(&first.manifest), Quick(Recipe::kPaper)));

  EXPECT_EQ(CountNew(first.manifest, seeded.manifest, VocabularyPart::kPrefix), 1);
  EXPECT_EQ(CountNew(first.manifest, grown.manifest, VocabularyPart::kPrefix), 1);
}

TEST(Train, ALargeMapTrainsOnlyNeighboursAndRivals) {
  ViewSet set = PannedPlaces(5, 2);
  set.topology.places[PlaceId{2}].neighbours = {PlaceId{5}, PlaceId{99}};
  set.Add(PanAcross(3, 0.5), PlaceId{6}, PassId{2});
  const auto pairs_with = [&](const std::string& rivals) {
    const auto settings = Quick(Recipe::kPaper, {{"all_pairs_up_to", "3"}, {"rivals", rivals}});
    const auto model = set.Load(Train(set.Input(), settings).value().manifest).value();
    std::vector<int> pairs;
    for (const auto& [pair, classifier] : model->votes().classifiers()) {
      pairs.push_back(10 * pair.first.value + pair.second.value);
    }
    return pairs;
  };

  EXPECT_THAT(pairs_with("0"), ElementsAre(12, 23, 25, 34, 45));
  EXPECT_THAT(pairs_with("1"), Contains(36));
  EXPECT_EQ(pairs_with("50").size(), 15);
}

TEST(Train, TuningChoosesWhatWasNotSetAndKeepsItAsTheMapGrows) {
  ViewSet set = PannedPlaces(3, 4);
  TrainingSettings settings = Quick(Recipe::kPaper, {{"words", "50"}, {"step_px", "16"}});
  settings.tune = true;

  ASSERT_OK_AND_ASSIGN(const TrainedModel tuned, Train(set.Input(), settings));
  set.Add(PanAcross(4, 0.5), PlaceId{4}, PassId{2});
  ASSERT_OK_AND_ASSIGN(const TrainedModel grown, Train(set.Input(&tuned.manifest), settings));

  EXPECT_THAT(tuned.report.chosen, ElementsAre(Key("levels"), Key("patch_px")));
  EXPECT_EQ(grown.report.chosen, tuned.report.chosen);
  EXPECT_EQ(CountNew(tuned.manifest, grown.manifest, PairPart::kPrefix), 3);
  ASSERT_OK_AND_ASSIGN(const auto model, set.Load(grown.manifest));
  EXPECT_EQ(model->votes().vocabulary().size(), 50);
  EXPECT_EQ(std::to_string(model->votes().options().levels), tuned.report.chosen.at("levels"));
}

TEST(Train, ViewsWithDepthAndPoseGetPoints) {
  ViewSet set = PannedPlaces(1, 1);
  Frame frame = PanAcross(2, 0.5);
  frame.depth_m = cv::Mat1f(frame.grey.size(), 2.0F);
  frame.pinhole = Pinhole{frame.grey.size(), 300, 300, 160, 120};
  set.Add(frame, PlaceId{1}, PassId{1}, Rigid3::FromPlanar(1, 2, 0.5));

  ASSERT_OK_AND_ASSIGN(const TrainedModel trained, Train(set.Input(), Quick(Recipe::kPaper)));
  ASSERT_OK_AND_ASSIGN(const auto model, set.Load(trained.manifest));

  EXPECT_EQ(model->structure().Find(ViewId{1}), nullptr);
  const Keyframe* posed = model->structure().Find(ViewId{2});
  ASSERT_NE(posed, nullptr);
  EXPECT_EQ(posed->map_from_camera.translation, cv::Vec3d(1, 2, 0));
  ASSERT_OK_AND_ASSIGN(const auto points, model->structure().Points(*posed));
  EXPECT_GT(points->seen.points.size(), 50);
}

TEST(Train, SaysWhyItCannotTrain) {
  ViewSet set;
  EXPECT_TRUE(FailsWith(Train(set.Input(), {}), "no views"));
  set.Add({.grey = cv::Mat1b(240, 320, 90)}, PlaceId{1}, PassId{1});
  EXPECT_TRUE(FailsWith(Train(set.Input(), {}), "blank"));
  EXPECT_TRUE(FailsWith(Train(set.Input(), {.tune = true}), "two or more places"));
  set.pixels.at(ViewId{1}).jpeg.resize(20);
  EXPECT_TRUE(FailsWith(Train(set.Input(), {}), "pass1/1.jpg"));
}

TEST(ValidateTrainingSettings, NamesTheBadParameter) {
  const auto validate = [](const Parameters& parameters) {
    return ValidateTrainingSettings({.recipe = Recipe::kPaper, .parameters = parameters});
  };
  EXPECT_OK(validate({{"levels", "4"}, {"node_rule", "and"}}));
  EXPECT_TRUE(FailsWith(validate({{"word", "3"}}), "no parameter 'word'"));
  EXPECT_TRUE(FailsWith(validate({{"levels", "9"}}), "levels is '9'"));
  EXPECT_TRUE(FailsWith(validate({{"levels", "4"}, {"child_features", "12"}}), "at most 40000"));
}

}  // namespace
}  // namespace wayfix
