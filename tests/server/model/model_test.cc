#include "server/model/model.h"

#include <random>

#include "server/model/stored_parts.h"
#include "server/place/votes/vote_model.h"
#include "tests/server/training/view_set.h"
#include "tests/support/expect.h"

namespace wayfix {
namespace {

using testing::FailsWith;

class PaperModel : public ::testing::Test {
 protected:
  void SetUp() override {
    View& view = set_.views[1];
    view.source = "café/0001.jpg";
    view.capture_time = Timestamp(1'700'000'000'123'456'789);
    view.map_from_camera = Rigid3::FromPlanar(1, 2, 0.3);
    view.pinhole = Pinhole{{320, 240}, 300, 301, 160, 120};
    ASSERT_OK_AND_ASSIGN(const TrainedModel trained, Train(set_.Input(), settings_));
    manifest_ = trained.manifest;
  }

  std::string NameStarting(std::string_view prefix) const {
    return manifest_.parts.lower_bound(std::string(prefix))->first;
  }

  Manifest With(const std::string& name, std::string_view bytes) const {
    Manifest changed = manifest_;
    changed.parts[name] = set_.parts->Write(bytes).value();
    return changed;
  }

  static constexpr std::array kLoaded = {CatalogPart::kPrefix, VocabularyPart::kPrefix,
                                         PrototypePart::kPrefix, PairPart::kPrefix};
  const TrainingSettings settings_{.recipe = Recipe::kPaper,
                                   .parameters = {{"words", "20"}, {"word_sample", "500"}}};
  testing::ViewSet set_ = testing::PannedPlaces(3, 3);
  Manifest manifest_;
};

TEST_F(PaperModel, KeepsItsViewsAsTheyWere) {
  manifest_.version = 7;

  ASSERT_OK_AND_ASSIGN(const auto model, set_.Load(manifest_));

  EXPECT_EQ(model->version(), 7);
  EXPECT_EQ(model->recipe(), Recipe::kPaper);
  EXPECT_EQ(model->views().size(), 9);
  EXPECT_EQ(model->FindView(ViewId{10}), nullptr);
  const View& before = set_.views[1];
  const View& after = *model->FindView(ViewId{2});
  EXPECT_EQ(std::tie(after.place, after.pass, after.index, after.source, after.content),
            std::tie(before.place, before.pass, before.index, before.source, before.content));
  EXPECT_EQ(after.capture_time, before.capture_time);
  EXPECT_EQ(after.pinhole, before.pinhole);
  EXPECT_EQ(after.map_from_camera->rotation, before.map_from_camera->rotation);
  EXPECT_FALSE(model->FindView(ViewId{1})->map_from_camera);
}

TEST_F(PaperModel, OfAnotherKindIsRefused) {
  ++manifest_.kind;

  EXPECT_TRUE(absl::IsFailedPrecondition(set_.Load(manifest_).status()));
}

TEST_F(PaperModel, NamesAPartThatIsMissingCutOrTooLong) {
  for (const std::string_view prefix : kLoaded) {
    const std::string name = NameStarting(prefix);
    const std::string bytes = set_.parts->Read(manifest_.parts[name]).value();
    Manifest missing = manifest_;
    missing.parts[name] = Digest::Of("never written");

    for (const Manifest& damaged : {missing, With(name, ""), With(name, bytes + "x"),
                                    With(name, bytes.substr(0, bytes.size() - 1))}) {
      const auto model = set_.Load(damaged);
      EXPECT_TRUE(absl::IsDataLoss(model.status()));
      EXPECT_TRUE(FailsWith(model, name));
    }
  }
}

TEST_F(PaperModel, WithoutAPlacesPrototypeIsRefused) {
  manifest_.parts.erase(NameStarting(PrototypePart::kPrefix));

  EXPECT_TRUE(FailsWith(set_.Load(manifest_), "same places"));
}

TEST_F(PaperModel, WithAnyByteChangedIsRefusedOrStillVotes) {
  std::mt19937 random(1);
  const WordGrid words{{2, 2}, {0, 1, 2, 3}};
  for (int trial = 0; trial < 1000; ++trial) {
    const std::string name = NameStarting(kLoaded[trial % kLoaded.size()]);
    std::string bytes = set_.parts->Read(manifest_.parts[name]).value();
    bytes[random() % std::min<std::size_t>(bytes.size(), 600)] = static_cast<char>(random());

    const auto model = set_.Load(With(name, bytes));

    if (model.ok()) {
      EXPECT_FALSE((*model)->votes().Tally(words).ranking.empty());
    } else {
      EXPECT_TRUE(absl::IsDataLoss(model.status())) << model.status();
    }
  }
}

TEST_F(PaperModel, TrainingGrowsAMapWhoseStoredWordsAreDamaged) {
  const Manifest damaged = With(NameStarting(WordsPart::kPrefix), "scrap");
  set_.Add(testing::PanAcross(4, 0.5), PlaceId{4}, PassId{2});

  ASSERT_OK_AND_ASSIGN(const TrainedModel grown, Train(set_.Input(&damaged), settings_));
  ASSERT_OK_AND_ASSIGN(const auto model, set_.Load(grown.manifest));

  EXPECT_EQ(model->votes().classifiers().size(), 6);
}

}  // namespace
}  // namespace wayfix
