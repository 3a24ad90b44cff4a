#include "client/sdk/live_client.h"

#include <cmath>
#include <optional>
#include <vector>

#include <gmock/gmock.h>

#include "client/sdk/backoff.h"
#include "tests/client/sdk/faulty_proxy.h"
#include "tests/client/sdk/planar_poses.h"
#include "tests/client/sdk/scripted_server.h"
#include "tests/support/expect.h"

namespace wayfix::client {
namespace {

using ::testing::ElementsAre;
using testing::Eventually;
using testing::FrameAt;
using namespace std::chrono_literals;

// Nothing times out, however busy the machine, unless a test says so.
constexpr LiveOptions kPatient{.max_age = 1h,
                               .stall_timeout = 1h,
                               .first_backoff = 5ms,
                               .longest_backoff = 20ms,
                               .odometry_wait = 1h};

class Live : public ::testing::Test {
 protected:
  void Start(const LiveOptions& options = kPatient) {
    v1::StreamStart start;
    start.set_robot("cart é/1");
    client_.emplace(
        ConnectionOptions{.server = proxy_.address(), .token = "made-up\n"}, start,
        [this](const v1::Result& result) {
          const std::lock_guard lock(mutex_);
          delivered_.push_back(result.sequence());
        },
        options);
  }

  void Submit(std::uint64_t sequence, const std::string& camera = "", std::size_t bytes = 0) {
    v1::Frame frame;
    frame.set_sequence(sequence);
    frame.set_camera(camera);
    frame.mutable_image()->mutable_data()->resize(bytes);
    client_->Submit(frame);
  }

  void Drive(std::chrono::milliseconds time, double x_m) {
    ASSERT_OK(client_->AddOdometry(FrameAt(time).capture_time(), testing::PlanarPose(x_m, 0, 0)));
  }

  LivePose Pose() { return client_->pose().value_or(LivePose()); }

  std::vector<std::uint64_t> Delivered() {
    const std::lock_guard lock(mutex_);
    return delivered_;
  }

  bool ServerGets(std::size_t frames) {
    return Eventually([&] { return server_.seen().frames.size() == frames; });
  }
  bool Delivers(std::size_t results) {
    return Eventually([&] { return Delivered().size() == results; });
  }
  bool Opens(std::uint64_t streams) {
    return Eventually([&] { return client_->counts().streams >= streams; });
  }

  testing::ScriptedServer server_;
  testing::FaultyProxy proxy_{server_.address()};
  std::mutex mutex_;
  std::vector<std::uint64_t> delivered_;
  std::optional<LiveClient> client_;
};

TEST_F(Live, NamesTheRobotAndSendsItsToken) {
  Start();
  ASSERT_TRUE(Opens(1));
  EXPECT_THAT(server_.seen().robot_headers, ElementsAre("cart%20%C3%A9%2F1"));
  EXPECT_THAT(server_.seen().authorization_headers, ElementsAre("Bearer made-up"));
}

TEST_F(Live, KeepsTwoFramesInFlightAndEachCamerasNewestWaiting) {
  server_.Hold(true);
  Start();
  for (const int sequence : {1, 2}) {
    Submit(sequence);
    ASSERT_TRUE(ServerGets(sequence));
  }
  Submit(3, "front");
  Submit(4, "rear");
  std::this_thread::sleep_for(50ms);
  Submit(5, "front");
  EXPECT_EQ(server_.seen().frames.size(), 2);

  server_.Hold(false);
  ASSERT_TRUE(Delivers(4));
  EXPECT_THAT(Delivered(), ElementsAre(1, 2, 5, 4));
  EXPECT_EQ(client_->counts().skipped, 1);
}

TEST_F(Live, DropsAResultThatComesLate) {
  LiveOptions options = kPatient;
  options.max_age = 500ms;
  server_.Hold(true);
  Start(options);
  ASSERT_TRUE(Opens(1));
  Submit(1);
  std::this_thread::sleep_for(options.max_age + 20ms);
  server_.Hold(false);
  EXPECT_TRUE(Eventually([&] { return client_->counts().late == 1; }));
  EXPECT_THAT(Delivered(), ElementsAre());
}

TEST_F(Live, ResumesFromItsCandidatesAfterACutLessSureForTheTimeAway) {
  LiveOptions options = kPatient;
  options.belief_half_life = 200ms;
  Start(options);
  const auto before = std::chrono::steady_clock::now();
  Submit(1);
  ASSERT_TRUE(Delivers(1));
  proxy_.Cut();
  ASSERT_TRUE(Opens(2));
  std::this_thread::sleep_for(200ms);
  Submit(2);
  ASSERT_TRUE(Delivers(2));
  const std::chrono::duration<double> longest_away = std::chrono::steady_clock::now() - before;
  Submit(3);
  ASSERT_TRUE(Delivers(3));

  const std::vector<v1::Frame> frames = server_.seen().frames;
  ASSERT_EQ(frames[1].pose_belief().places().places_size(), 1);
  const v1::PoseBelief::Place& resumed = frames[1].pose_belief().places().places(0);
  EXPECT_EQ(frames[1].pose_belief().map(), "upstairs");
  EXPECT_EQ(resumed.place(), "hall");
  EXPECT_EQ(resumed.view_id(), 7);
  EXPECT_LE(resumed.weight(), 0.4);
  EXPECT_GE(resumed.weight(), 0.8 * std::exp2(-longest_away / 200ms));
  EXPECT_FALSE(frames[2].has_pose_belief());
}

TEST_F(Live, FramesWaitForOdometryThatLagsBehindThem) {
  Start();
  Drive(0ms, 0);
  client_->Submit(FrameAt(250ms));
  client_->Submit(FrameAt(1250ms));

  Drive(1000ms, 1);

  ASSERT_TRUE(Delivers(1));
  EXPECT_DOUBLE_EQ(server_.seen().frames[0].odom_from_base().position().x(), 0.25);
  EXPECT_DOUBLE_EQ(Pose().map_from_base.position().x(), 101);
}

TEST_F(Live, AFrameGoesWithoutOdometryThatNeverComes) {
  LiveOptions options = kPatient;
  options.odometry_wait = 50ms;
  Start(options);
  ASSERT_TRUE(Opens(1));
  Drive(0ms, 0);

  client_->Submit(FrameAt(250ms));

  ASSERT_TRUE(Delivers(1));
  EXPECT_FALSE(server_.seen().frames[0].has_odom_from_base());
  EXPECT_FALSE(client_->pose());
}

TEST_F(Live, AResultTooLateToDeliverStillGivesThePose) {
  LiveOptions options = kPatient;
  options.max_age = 500ms;
  server_.Hold(true);
  Start(options);
  ASSERT_TRUE(Opens(1));
  Drive(0ms, 0);
  ASSERT_TRUE(Eventually([&] {
    client_->Submit(FrameAt(0ms));
    return !server_.seen().frames.empty();
  }));
  Drive(1000ms, 1);
  std::this_thread::sleep_for(options.max_age + 20ms);

  server_.Hold(false);

  ASSERT_TRUE(Eventually([&] { return client_->pose().has_value(); }));
  EXPECT_DOUBLE_EQ(Pose().map_from_base.position().x(), 101);
  EXPECT_THAT(Delivered(), ElementsAre());
}

TEST_F(Live, CarriesThePoseThroughALostLinkAndResumesFromIt) {
  Start();
  Drive(0ms, 0);
  client_->Submit(FrameAt(0ms));
  ASSERT_TRUE(Delivers(1));
  proxy_.Stall();

  Drive(4000ms, 4);
  EXPECT_DOUBLE_EQ(Pose().map_from_base.position().x(), 104);
  EXPECT_NEAR(Pose().covariance[0], 0.04, 1e-9);

  proxy_.Restore();
  proxy_.Cut();
  ASSERT_TRUE(Opens(2));
  client_->Submit(FrameAt(4000ms));
  ASSERT_TRUE(Delivers(2));
  const v1::Resume resume = server_.seen().starts.back().resume();
  EXPECT_EQ(resume.map(), "upstairs");
  EXPECT_DOUBLE_EQ(resume.map_from_base().pose().position().x(), 104);
  EXPECT_NEAR(resume.map_from_base().covariance(0), 0.04, 1e-9);
  EXPECT_DOUBLE_EQ(resume.odom_from_base().position().x(), 4);
  EXPECT_FALSE(server_.seen().frames.back().has_pose_belief());
}

TEST_F(Live, TheFloorThatALiftWentToOutlivesASkippedFrame) {
  proxy_.Stall();
  Start();
  ASSERT_TRUE(Eventually([&] { return proxy_.connections() == 1; }));
  v1::Frame out_of_lift;
  out_of_lift.mutable_pose_belief()->set_map("downstairs");
  client_->Submit(out_of_lift);
  Submit(2);

  proxy_.Restore();
  proxy_.Cut();
  ASSERT_TRUE(Delivers(1));
  Submit(3);
  ASSERT_TRUE(Delivers(2));

  EXPECT_EQ(server_.seen().frames[0].pose_belief().map(), "downstairs");
  EXPECT_FALSE(server_.seen().frames[1].has_pose_belief());
}

TEST_F(Live, LeavesAStalledConnectionForANewOne) {
  LiveOptions options = kPatient;
  options.stall_timeout = 400ms;
  Start(options);
  ASSERT_TRUE(Opens(1));
  proxy_.Stall();
  Submit(1, "", 16 << 20);  // More than the sockets hold, so the write itself is stuck.
  // The first new connection stalls too, before its stream opens.
  const int connections = proxy_.connections();
  ASSERT_TRUE(Eventually([&] { return proxy_.connections() > connections; }));
  EXPECT_FALSE(client_->status().ok());
  EXPECT_EQ(client_->counts().lost, 1);

  proxy_.Restore();
  EXPECT_TRUE(Eventually([&] {
    Submit(2);
    return !Delivered().empty();
  }));
}

TEST_F(Live, StopsWhileItsConnectionIsStalled) {
  proxy_.Stall();
  Start();
  ASSERT_TRUE(Eventually([&] { return proxy_.connections() == 1; }));
  client_.reset();  // Would take the stall timeout's hour if it waited.
  EXPECT_TRUE(server_.seen().robot_headers.empty());
}

TEST_F(Live, WaitsForAMissingMapButGivesUpOnARefusedToken) {
  server_.Refuse(absl::NotFoundError("no such map"));
  Start();
  ASSERT_TRUE(Eventually([&] { return server_.seen().robot_headers.size() >= 3; }));
  EXPECT_EQ(client_->status(), absl::NotFoundError("no such map"));
  EXPECT_FALSE(client_->gave_up());

  server_.Refuse(absl::UnauthenticatedError("revoked"));
  ASSERT_TRUE(Eventually([&] { return client_->gave_up(); }));
  EXPECT_EQ(client_->status(), absl::UnauthenticatedError("revoked"));
}

TEST(Backoff, DoublesUpToItsLimitAndStartsOver) {
  Backoff backoff(100ms, 400ms);
  for (const std::chrono::milliseconds longest : {100ms, 200ms, 400ms, 400ms}) {
    const std::chrono::milliseconds pause = backoff.Next();
    EXPECT_GE(pause, longest / 2);
    EXPECT_LE(pause, longest);
  }
  backoff.Reset();
  EXPECT_LE(backoff.Next(), 100ms);
}

}  // namespace
}  // namespace wayfix::client
