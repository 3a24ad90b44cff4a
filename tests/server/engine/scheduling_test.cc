#include <gmock/gmock.h>

#include "tests/server/engine/engine_rig.h"

namespace wayfix::testing {
namespace {

using ::testing::ElementsAre;

const Frame kGrey{.grey = cv::Mat1b(48, 64, 128)};

std::vector<std::uint64_t> LookedAt(const std::vector<FrameResult>& results) {
  std::vector<std::uint64_t> sequences;
  for (std::size_t i = 0; i < results.size(); ++i) {
    EXPECT_EQ(results[i].ticket.sequence, i);
    if (results[i].status() != FrameStatus::kSkipped) sequences.push_back(i);
  }
  return sequences;
}

TEST_F(EngineTest, ALiveStreamKeepsEachCamerasNewestFrameAndABatchStreamAll) {
  const auto live = Connect({.cameras = {{}, {}}});
  const auto batch = Connect({.cameras = {{}, {}}, .pacing = Pacing::kBatch});
  {
    const auto busy = OccupyWorkers();
    for (const int camera : {0, 1, 0, 0, 1}) {
      live->Send(kGrey, camera);
      batch->Send(kGrey, camera);
    }
  }
  EXPECT_THAT(LookedAt(live->Await(5)), ElementsAre(3, 4));
  EXPECT_THAT(LookedAt(batch->Await(5)), ElementsAre(0, 1, 2, 3, 4));
}

TEST(FrameQueue, CamerasThatFireTogetherTakeTurnsUnderOverload) {
  FrameQueue queue(Pacing::kLive);
  SteadyClock::time_point now;
  std::vector<int> served;
  for (int turn = 0; turn < 4; ++turn) {
    for (const int camera : {0, 1, 0, 1}) {
      queue.Push({{}, SentFrame{.camera = camera}, now += std::chrono::milliseconds(1)});
    }
    QueuedFrame next = queue.Pop();
    while (!next.needs_work()) next = queue.Pop();
    served.push_back((*next.frame)->camera);
  }
  EXPECT_THAT(served, ElementsAre(0, 1, 0, 1));
}

TEST(WorkerPool, LiveTasksGoFirstAndEachKindInTurn) {
  std::string order;
  {
    WorkerPool pool(1, [] { return SteadyClock::time_point(); });
    pool.Post(Pacing::kLive, [&] {
      for (const char task : std::string("aAbB")) {
        pool.Post(task < 'a' ? Pacing::kLive : Pacing::kBatch, [&order, task] { order += task; });
      }
    });
  }
  EXPECT_EQ(order, "ABab");
}

TEST(WorkerPool, BatchTasksGetASixthOfTheTimeUnderLiveOverloadHoweverLongTheyAre) {
  using std::chrono::milliseconds;
  for (const milliseconds batch_length : {milliseconds(1), milliseconds(20), milliseconds(500)}) {
    constexpr milliseconds kEnd(60'000);
    milliseconds now{0};
    milliseconds batch_time{0};
    std::function<void(Pacing, milliseconds)> repeat;
    {
      WorkerPool pool(1, [&] { return SteadyClock::time_point(now); });
      repeat = [&](Pacing pacing, milliseconds length) {
        pool.Post(pacing, [&, pacing, length] {
          if (now >= kEnd) return;
          now += length;
          if (pacing == Pacing::kBatch) batch_time += length;
          repeat(pacing, length);
        });
      };
      pool.RunAndWait(Pacing::kLive, [&] {
        for (int robot = 0; robot < 8; ++robot) repeat(Pacing::kLive, milliseconds(20));
        repeat(Pacing::kBatch, batch_length);
      });
    }
    EXPECT_NEAR(1.0 * batch_time / kEnd, 1.0 / 6, 0.01) << batch_length.count();
  }
}

TEST(ByteBudget, ServesEachLaneInOrderAndAnOversizedRequestAlone) {
  ByteBudget budget{{.capacity = 10, .largest_request = 5}, {.capacity = 100}};
  Reservation first = budget.TryTake(60);
  Reservation oversized;
  Reservation last;
  budget.Take(500, [&](Reservation reservation) { oversized = std::move(reservation); });
  budget.Take(20, [&](Reservation reservation) { last = std::move(reservation); });
  EXPECT_TRUE(first && !oversized && !last);
  EXPECT_TRUE(budget.TryTake(5));
  EXPECT_FALSE(budget.TryTake(6));

  first.reset();
  EXPECT_TRUE(oversized && !last);
  oversized.reset();
  EXPECT_TRUE(last);
}

TEST(ByteBudget, NeitherPacingWaitsBehindACrowdOfTheOther) {
  for (const Pacing crowd : {Pacing::kLive, Pacing::kBatch}) {
    ByteBudget budget{{.capacity = 8}};
    std::deque<Reservation> held;
    const auto hold = [&](Reservation reservation) { held.push_back(std::move(reservation)); };
    for (int i = 0; i < 100; ++i) budget.Take(1, hold, crowd);
    EXPECT_EQ(held.size(), crowd == Pacing::kLive ? 8 : 6);

    Reservation other;
    budget.Take(
        1, [&](Reservation reservation) { other = std::move(reservation); },
        crowd == Pacing::kLive ? Pacing::kBatch : Pacing::kLive);
    const auto release_one = [&] {
      const Reservation oldest = std::move(held.front());
      held.pop_front();
    };
    release_one();
    EXPECT_TRUE(other);
    while (!held.empty()) release_one();
  }
}

TEST(ByteBudget, OversizedRequestsOfBothPacingsTakeTurns) {
  ByteBudget budget{{.capacity = 8}};
  Reservation held = budget.TryTake(10);
  std::string order;
  for (const char name : std::string("ABCab")) {
    budget.Take(
        10, [&order, name](const Reservation&) { order += name; },
        name < 'a' ? Pacing::kLive : Pacing::kBatch);
  }
  held.reset();
  EXPECT_EQ(order, "aAbBC");
}

TEST(RobotBoard, KeepsFewPicturesAndAmongThemTheChosenRobots) {
  RobotBoard board;
  FrameResult result{.map_name = "site", .picture = kGrey.grey};
  result.answer.place.status = FrameStatus::kNoModel;
  board.Note({.map = "site", .robot = "chosen"}, result);
  board.Watch("site", "chosen");
  board.Note({.map = "site", .robot = "chosen"}, result);
  for (int i = 0; i < 100; ++i) board.Note({.map = "site", .robot = std::to_string(i)}, result);

  std::vector<std::string> pictured;
  for (const RobotStatus& robot : board.List()) {
    ASSERT_TRUE(robot.latest);
    if (!robot.latest->picture.empty()) pictured.push_back(robot.robot);
  }
  EXPECT_EQ(pictured.size(), RobotBoard::kMaxPictures);
  EXPECT_THAT(pictured, ::testing::IsSupersetOf({"chosen", "99"}));
}

TEST(ByteBudget, ARequestThatIsGivenUpHoldsNothing) {
  ByteBudget budget{{.capacity = 10}};
  Reservation all = budget.TryTake(10);
  EXPECT_FALSE(budget.Await(10, [] { return true; }));
  all.reset();
  EXPECT_TRUE(budget.TryTake(10));
}

TEST_F(EngineTest, ARobotsNewLiveStreamReplacesItsOldButNotAnotherOwners) {
  const auto old = Connect({.robot = "cart", .owner = "fleet"});
  const auto namesake = Connect({.robot = "cart", .owner = "guest"});
  const auto fresh = Connect({.robot = "cart", .owner = "fleet"});
  EXPECT_TRUE(absl::IsAborted(old->AwaitEnd()));
  EXPECT_EQ(namesake->Ask(kGrey).status(), FrameStatus::kNoModel);
  EXPECT_EQ(engine_->streams().CountOn(map()->id()), 2);
}

}  // namespace
}  // namespace wayfix::testing
