#include <chrono>
#include <thread>

#include "server/engine/edits/landmark_edits.h"
#include "server/engine/edits/whole_maps.h"
#include "server/store/check_records.h"
#include "tests/server/engine/engine_rig.h"
#include "tests/server/landmark/gallery.h"
#include "tests/server/training/view_set.h"

namespace wayfix::testing {
namespace {

class DamageTest : public EngineTest {
 protected:
  void Spoil(const std::string& key) {
    ChangeSet change(ParsedKey(key).map);
    change.Put(key, "\xff\xff rubbish");
    ASSERT_OK(owned_.log->CommitAndWait(std::move(change)));
  }

  void AwaitModel(std::uint64_t version) const {
    while (!map()->state()->model || map()->state()->model->version() != version) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
};

TEST_F(DamageTest, ADamagedModelIsNeverServedAndIsRetrainedFromItsViews) {
  AddPlaces(2);
  ASSERT_OK(Train());
  const Manifest manifest = *ReadManifest(*records_, map()->id(), *map()->state()->models.current);
  for (const auto& [name, id] : manifest.parts) Spoil(Key(map()->id(), Kind::kBlob, id.Bytes()));

  // Some parts are read only when a frame needs them.
  const FrameResult result = Connect()->Ask(PanAcross(1, 0.5));
  EXPECT_EQ(result.status(), FrameStatus::kNoModel);
  EXPECT_TRUE(FailsWith(DataLoss("{}", result.reason), "is damaged"));
  AwaitModel(2);
  EXPECT_EQ(Connect()->Ask(PanAcross(1, 0.5)).status(), FrameStatus::kLocalized);
}

TEST_F(DamageTest, AModelOfAnotherKindIsRetrainedAtTheStart) {
  AddPlaces(2);
  ASSERT_OK(Train());
  const MapId id = map()->id();
  engine_.reset();
  Models models = *ReadModels(*records_, id);
  --models.current->kind;
  ChangeSet change(id);
  PutModels(models, change);
  ASSERT_OK(owned_.log->CommitAndWait(std::move(change)));
  Restart();
  AwaitModel(2);
  EXPECT_EQ(map()->state()->Problem(), "");
}

TEST_F(DamageTest, ADamagedLandmarkIsNamedUntilItIsDeleted) {
  const auto robot = ConnectLearner("cart");
  for (int i = 0; i < 5; ++i) robot->Ask(Gallery().View(4 * i));
  ChangeSet change(map()->id());
  change.Put(Key(change.map, Kind::kLooks, LandmarkId{1}), "rubbish");
  // Writing the landmark too makes the cache read both again.
  const std::string key = Key(change.map, Kind::kLandmark, kUnplaced, LandmarkId{1});
  change.Put(key, records_->Get(key)->value);
  ASSERT_OK(owned_.log->CommitAndWait(std::move(change)));

  const FrameResult result = robot->Ask(Gallery().View());
  EXPECT_TRUE(FailsWith(DataLoss("{}", result.reason), "the appearances of landmark 1"));
  EXPECT_TRUE(result.answer.landmarks.empty());
  EXPECT_FALSE(result.learning->committed);
  EXPECT_EQ(CheckMapRecords(*records_, map()->id()).size(), 1);

  ASSERT_OK(DeleteLandmarks(*map(), {.ids = {{1}}}));
  EXPECT_FALSE(robot->Ask(Gallery().View()).answer.landmarks.empty());
}

TEST_F(DamageTest, ADamagedViewIsNamedByTrainingAndKeepsItsArchiveOut) {
  AddPlaces(2);
  Spoil(Key(map()->id(), Kind::kBlob, ReadViews(*records_, map()->id())->at(2).jpeg.Bytes()));
  EXPECT_TRUE(FailsWith(Train(), "view 3"));

  const auto import = MapImport::Begin(engine_->maps(), "copy", false, engine_->limits()).value();
  ASSERT_OK(ExportMap(*map(), [&](std::string_view bytes) { return import->Feed(bytes); }));
  EXPECT_TRUE(FailsWith(import->Finish(), "view 3"));

  AddPlaces(2);  // Sending the recording again mends it.
  EXPECT_OK(Train());
}

}  // namespace
}  // namespace wayfix::testing
