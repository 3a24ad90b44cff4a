#include <map>
#include <set>

#include "server/engine/edits/landmark_edits.h"
#include "server/engine/edits/whole_maps.h"
#include "server/store/check_records.h"
#include "tests/server/engine/engine_rig.h"
#include "tests/server/landmark/gallery.h"
#include "tests/server/training/view_set.h"

namespace wayfix::testing {
namespace {

constexpr int kFrames = 6;

void SendPass(Robot& robot, int seed) {
  for (int i = 0; i < kFrames; ++i) robot.Send(Gallery().View(4 * i, seed));
}

int CountAdded(const std::vector<FrameResult>& results) {
  int added = 0;
  for (const FrameResult& result : results) {
    added += std::ranges::count(result.answer.landmarks, true, &LandmarkReport::added);
  }
  return added;
}

TEST_F(EngineTest, RobotsThatSeeTheSameThingsAtOnceAddThemOnceAndAllTheirSightingsCount) {
  std::vector<std::shared_ptr<Robot>> robots;
  {
    const auto busy = OccupyWorkers();
    for (int i = 0; i < 4; ++i)
      SendPass(*robots.emplace_back(ConnectLearner(std::to_string(i))), i);
  }
  int added = 0;
  for (const auto& robot : robots) {
    added += CountAdded(robot->Await(kFrames));
    for (const FrameResult& result : robot->Await(kFrames)) EXPECT_TRUE(result.learning->committed);
  }
  const std::shared_ptr<const Shard> shard = map()->ReadShard(kUnplaced).value();
  EXPECT_GE(added, 4);
  EXPECT_EQ(std::ssize(shard->landmarks), added);
  for (const Exhibit& exhibit : Gallery().exhibits) {
    std::set<std::string> adders;
    for (const Landmark& landmark : shard->landmarks) {
      const Affine& where = landmark.looks->appearances.front().image_from_landmark;
      if (exhibit.box().contains(cv::Point(where(0, 2), where(1, 2))))
        adders.insert(landmark.added_by);
    }
    EXPECT_LE(adders.size(), 1) << exhibit.photograph;
  }
  for (const Landmark& landmark : shard->landmarks) EXPECT_EQ(landmark.passes, robots.size());
  EXPECT_TRUE(CheckMapRecords(*records_, map()->id()).empty());
}

TEST_F(EngineTest, AFullDiskPausesLearningWhichResumesByItself) {
  const auto robot = ConnectLearner("cart");
  records_->full = true;
  SendPass(*robot, 0);
  const std::vector<FrameResult> paused = robot->Await(kFrames);
  EXPECT_EQ(CountAdded(paused), 0);
  EXPECT_FALSE(paused.back().learning->committed);
  EXPECT_EQ(paused.back().learning->reason, "the disk is full");

  records_->full = false;
  SendPass(*robot, 1);
  EXPECT_GT(CountAdded(robot->Await(2 * kFrames)), 0);
}

TEST_F(EngineTest, EditsGetThroughWhileRobotsLearn) {
  const auto first = ConnectLearner("first");
  const auto second = ConnectLearner("second");
  for (int pass = 1; pass <= 3; ++pass) {
    SendPass(*first, pass);
    SendPass(*second, -pass);
    first->Await(pass * kFrames - 3);
    EXPECT_OK(DeleteLandmarks(*map(), {.added_by = "first"}));
    EXPECT_OK(
        engine_->trainer().Realign(map(), {Rigid3::FromPlanar(1, 0, 0)}).value()->AwaitOutcome());
  }
  first->Await(3 * kFrames);
  second->Await(3 * kFrames);
  EXPECT_TRUE(first->Ask(Gallery().View()).learning->committed);
  EXPECT_TRUE(CheckMapRecords(*records_, map()->id()).empty());
}

TEST_F(EngineTest, AStreamCarriesOnThroughASwapAndARollback) {
  AddPlaces(2);
  const auto robot = Connect({.options = {.mode = LandmarkMode::kOff}});
  const auto answer = [&](int photograph) {
    const FrameResult result = robot->Ask(PanAcross(photograph, 0.5));
    return std::pair(result.map->model->version(), result.map->NameOf(result.answer.place.place));
  };
  EXPECT_EQ(robot->Ask(PanAcross(1, 0.5)).status(), FrameStatus::kNoModel);
  ASSERT_OK(Train());
  AddPlaces(3);
  ASSERT_OK_AND_ASSIGN(const auto job, engine_->trainer().Train(map(), {}, /*from_scratch=*/false));
  do {
    EXPECT_EQ(answer(1).second, "1");
  } while (job->running());
  EXPECT_EQ(answer(1).first, 2);
  ASSERT_OK(engine_->trainer().RollBack(*map()));
  EXPECT_EQ(answer(1), std::pair(std::uint64_t{1}, std::string("1")));
}

TEST_F(EngineTest, DeletingAMapEndsItsStreamsAndItsTraining) {
  AddPlaces(3);
  const auto robot = ConnectLearner("cart");
  SendPass(*robot, 0);
  std::promise<void> deleted;
  ASSERT_OK_AND_ASSIGN(const auto job, engine_->trainer().EditAndRetrain(map(), [&] {
    deleted.get_future().wait();
    return Cancelled("too late");
  }));
  EXPECT_TRUE(FailsWith(Train(), "already training"));
  EXPECT_OK(DeleteMap(engine_->maps(), "site"));
  deleted.set_value();
  EXPECT_TRUE(FailsWith(robot->AwaitEnd(), "has been deleted"));
  EXPECT_TRUE(FailsWith(job->AwaitOutcome(), "has been deleted"));
}

}  // namespace
}  // namespace wayfix::testing
