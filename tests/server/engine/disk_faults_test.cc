#include <chrono>
#include <functional>
#include <limits>
#include <set>
#include <thread>

#include "server/store/catalog.h"
#include "tests/server/engine/engine_rig.h"
#include "tests/server/landmark/gallery.h"
#include "tests/server/training/view_set.h"

namespace wayfix::testing {
namespace {

constexpr int kEveryRead = std::numeric_limits<int>::max();

bool Eventually(const std::function<bool()>& condition) {
  const SteadyClock::time_point deadline = SteadyClock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (SteadyClock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

class DiskFaultTest : public EngineTest {
 protected:
  ~DiskFaultTest() override { records_->SetHanging(false); }

  // Slides along the gallery until a frame has had something to commit, and was paused.
  static FrameResult LearnUntilPaused(Robot& robot) {
    FrameResult result;
    for (int i = 1; i < 8; ++i) {
      result = robot.Ask(Gallery().View(4 * i));
      if (!result.learning->committed) break;
    }
    return result;
  }

  std::uint64_t ServedModel() const {
    const std::shared_ptr<const MapState> state = map()->state();
    return state->model ? state->model->version() : 0;
  }
};

TEST_F(DiskFaultTest, AHangingSyncPausesLearningAndOnlyOneFrameWaitsForIt) {
  const auto robot = ConnectLearner("cart");
  ASSERT_TRUE(robot->Ask(Gallery().View()).learning->committed);
  records_->SetHanging(true);

  const FrameResult first = LearnUntilPaused(*robot);
  EXPECT_FALSE(first.learning->committed);
  EXPECT_TRUE(FailsWith(Unavailable("{}", first.learning->reason), "has not finished a commit"));
  EXPECT_FALSE(engine_->maps().commits().healthy());
  for (const auto& later : {robot, ConnectLearner("newcomer")}) {
    const FrameResult result = later->Ask(Gallery().View(30));
    EXPECT_EQ(result.learning->reason, first.learning->reason);
    EXPECT_EQ(result.times[kCommitStage], Seconds::zero());
  }

  // The overdue commit is stored after all, so its ids must not be given to anything else.
  records_->SetHanging(false);
  ASSERT_TRUE(Eventually([&] { return engine_->maps().commits().healthy(); }));
  std::set<LandmarkId> stored_late;
  const std::shared_ptr<const Shard> shard = map()->ReadShard(kUnplaced).value();
  for (const Landmark& landmark : shard->landmarks) stored_late.insert(landmark.id);
  ASSERT_FALSE(stored_late.empty());

  Gallery elsewhere;
  elsewhere.exhibits = {{"fruits.jpg", {95, 110}}, {"board.jpg", {225, 110}}};
  int added = 0;
  // For its first second, a new scene may be only someone blocking the old one.
  for (int i = 0; i < 30; ++i) {
    const FrameResult result = robot->Ask(elsewhere.View(i));
    EXPECT_TRUE(result.learning->committed);
    for (const LandmarkReport& landmark : result.answer.landmarks) {
      added += landmark.added ? 1 : 0;
      EXPECT_FALSE(landmark.added && stored_late.contains(landmark.id));
    }
  }
  EXPECT_GT(added, 0);
}

TEST_F(DiskFaultTest, AnOverdueCommitMayOutliveItsEngine) {
  records_->SetHanging(true);
  EXPECT_FALSE(ConnectLearner("cart")->Ask(Gallery().View()).learning->committed);
  Restart();
  records_->SetHanging(false);
  EXPECT_TRUE(ConnectLearner("cart")->Ask(Gallery().View()).learning->committed);
}

TEST_F(DiskFaultTest, AFailedReadOfAModelsPartCostsOneFrameAndKeepsARollback) {
  AddPlaces(2);
  ASSERT_OK(Train());
  AddPlaces(3);
  ASSERT_OK(Train());
  ASSERT_OK(engine_->trainer().RollBack(*map()));
  Restart();  // Empties the cache of parts.

  const auto robot = ConnectLearner("cart");
  records_->FailReads(Kind::kBlob, kEveryRead);
  const FrameResult unlucky = robot->Ask(PanAcross(1, 0.5));
  records_->FailReads(Kind::kBlob, 0);
  EXPECT_EQ(unlucky.status(), FrameStatus::kNoModel);
  EXPECT_TRUE(FailsWith(Unavailable("{}", unlucky.reason), "could not be read for this frame"));
  EXPECT_FALSE(unlucky.learning->committed);

  EXPECT_EQ(map()->state()->Problem(), "");
  EXPECT_EQ(Connect()->Ask(PanAcross(1, 0.5)).status(), FrameStatus::kLocalized);
  EXPECT_EQ(ServedModel(), 1);
}

TEST_F(DiskFaultTest, WhatCouldNotBeReadWhenAMapOpenedIsReadAgainAndNotRetrained) {
  AddPlaces(2);
  ASSERT_OK(Train());
  for (const Kind kind : {Kind::kBlob, Kind::kModels, Kind::kLayout, Kind::kPlace, Kind::kView}) {
    SCOPED_TRACE(static_cast<char>(kind));
    engine_.reset();
    records_->FailReads(kind, kEveryRead);
    Restart();
    EXPECT_TRUE(FailsWith(Unavailable("{}", map()->state()->Problem()), "I/O error"));
    EXPECT_OK(map()->state()->model_damage);

    records_->FailReads(kind, 0);
    ASSERT_TRUE(Eventually([&] { return map()->state()->Problem().empty(); }));
    EXPECT_EQ(Connect()->Ask(PanAcross(1, 0.5)).status(), FrameStatus::kLocalized);
    EXPECT_EQ(ServedModel(), 1);
  }
}

TEST_F(DiskFaultTest, AModelKeepsServingWhileItsSuccessorCannotBeRead) {
  AddPlaces(2);
  ASSERT_OK(Train());
  ASSERT_OK(Train());
  Models models = *ReadModels(*records_, map()->id());
  std::swap(models.current, models.previous);
  ChangeSet rollback(map()->id());
  PutModels(models, rollback);

  records_->FailReads(Kind::kBlob, kEveryRead);
  ASSERT_OK(owned_.log->CommitAndWait(std::move(rollback)));
  map()->Refresh();
  EXPECT_EQ(ServedModel(), 2);
  records_->FailReads(Kind::kBlob, 0);
  EXPECT_TRUE(Eventually([&] { return ServedModel() == 1; }));
}

TEST_F(DiskFaultTest, AMapThatAppearedWhileTheCatalogCouldNotBeReadIsOpenedLater) {
  const DraftMap draft = BeginMap(owned_.store()).value();
  records_->FailReads(Kind::kName, kEveryRead);
  ChangeSet naming(kCatalog);
  naming.Put(Key(kCatalog, Kind::kName, "annex"),
             records_->MemoryRecords::Get(Key(kCatalog, Kind::kLastMap))->value);
  ASSERT_OK(owned_.log->CommitAndWait(std::move(naming)));
  ASSERT_TRUE(Eventually([&] { return records_->failures_left() < kEveryRead; }));

  records_->FailReads(Kind::kName, 0);
  EXPECT_TRUE(Eventually([&] { return engine_->maps().Find("annex").ok(); }));
}

}  // namespace
}  // namespace wayfix::testing
