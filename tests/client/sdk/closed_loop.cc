// Drives a simulated robot once round the rendered building, steering by the live client's pose
// alone, and prints what happened as JSON. The server in WAYFIX_SERVER has the building as MAP.
//
//   wayfix-closed-loop MAP PLACES SEED
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include "client/sdk/live_client.h"
#include "client/sim/floor_plan.h"
#include "client/sim/odometry.h"
#include "client/sim/pass.h"
#include "client/sim/renderer.h"
#include "common/image_codec.h"
#include "common/status.h"
#include "common/wire/convert.h"
#include "tests/client/sdk/faulty_proxy.h"

namespace wayfix::client {
namespace {

using namespace std::chrono_literals;

// Simulated time. Odometry comes at every tick, and frames fall between its readings.
constexpr auto kTick = 40ms;
constexpr double kTickS = 0.04;
constexpr auto kFramePeriod = 500ms;
constexpr auto kFrameLatency = 200ms;
constexpr auto kCutStart = 12s;
constexpr auto kCutLength = 10s;
constexpr auto kLongestDrive = 300s;
constexpr auto kLongestWithoutPose = 10s;

constexpr double kSpeedMps = 0.6;
constexpr double kLookAheadM = 0.6;
constexpr double kArrivalM = 0.01;

struct Command {
  double speed_mps = 0;
  double turn_rad_per_s = 0;
};

// Pure pursuit (Coulter 1992) along a list of points, slowing down for the last.
class Pilot {
 public:
  explicit Pilot(const std::vector<sim::Waypoint>& route) : route_(route) {}

  // Empty on arrival.
  std::optional<Command> Steer(const Rigid3& map_from_base) {
    const auto target = [&] {
      const cv::Point2f& point = route_[next_].position;
      return map_from_base.Inverse() * cv::Vec3d(point.x, point.y, map_from_base.translation[2]);
    };
    while (next_ + 1 < route_.size() && cv::norm(target()) < kLookAheadM) ++next_;
    const cv::Vec3d ahead = target();
    if (next_ + 1 == route_.size() && ahead[0] < kArrivalM) return std::nullopt;
    const double speed_mps = std::min(kSpeedMps, cv::norm(ahead));
    return Command{speed_mps, std::clamp(speed_mps * 2 * ahead[1] / ahead.dot(ahead), -1.5, 1.5)};
  }

 private:
  const std::vector<sim::Waypoint>& route_;
  std::size_t next_ = 0;
};

// The truth, which the pilot never sees.
class World {
 public:
  World(const sim::Building& building, const sim::Waypoint& start, sim::Conditions conditions)
      : building_(building),
        plan_(sim::DrawFloorPlan(building)),
        renderer_(building),
        conditions_(conditions),
        robot_(start) {}

  const sim::Waypoint& robot() const { return robot_; }

  sim::Waypoint After(const Command& command, double seconds) const {
    sim::Waypoint next = robot_;
    const double heading = robot_.heading + command.turn_rad_per_s * seconds / 2;
    next.position += cv::Point2f(cv::Point2d(std::cos(heading), std::sin(heading)) *
                                 command.speed_mps * seconds);
    next.heading += static_cast<float>(command.turn_rad_per_s * seconds);
    next.time_s += seconds;
    const auto& places = building_.places();
    const auto place = std::ranges::find_if(
        places, [&](const sim::Place& each) { return each.Lot().contains(next.position); });
    if (place != places.end()) next.place = static_cast<int>(place - places.begin());
    return next;
  }

  absl::Status Move(const Command& command) {
    robot_ = After(command, kTickS);
    const cv::Point2f cell = (robot_.position - plan_.origin) / sim::FloorPlan::kResolutionM;
    if (plan_.image(plan_.image.rows - 1 - cvFloor(cell.y), cvFloor(cell.x)) ==
        sim::FloorPlan::kFree) {
      return absl::OkStatus();
    }
    return FailedPrecondition("the robot hit a wall at ({:.2f}, {:.2f})", robot_.position.x,
                              robot_.position.y);
  }

  std::string Photograph(const sim::Waypoint& robot, const sim::CameraMount& camera) {
    return EncodeJpeg(renderer_.Render(robot, camera, conditions_).color);
  }

 private:
  const sim::Building& building_;
  sim::FloorPlan plan_;
  sim::Renderer renderer_;
  sim::Conditions conditions_;
  sim::Waypoint robot_;
};

// Simulated time stands still while the server works, so a busy machine changes nothing.
absl::Status WaitForAnswers(const LiveClient& live) {
  const auto deadline = std::chrono::steady_clock::now() + 120s;
  while (std::chrono::steady_clock::now() < deadline && !live.gave_up()) {
    const LiveCounts counts = live.counts();
    if (live.status().ok() && counts.submitted == counts.answered + counts.skipped + counts.lost) {
      return absl::OkStatus();
    }
    std::this_thread::sleep_for(1ms);
  }
  return DeadlineExceeded("no answer: {}", live.status().ToString());
}

v1::StreamStart Start(const std::string& map, const sim::CameraMount& camera) {
  v1::StreamStart start;
  start.set_map(map);
  start.set_robot("closed-loop");
  v1::Camera& only = *start.add_cameras();
  *only.mutable_calibration() = ToWire(Calibration{.pinhole = camera.Intrinsics()});
  *only.mutable_base_from_camera() = ToWire(camera.BaseFromCamera());
  return start;
}

void PrintResult(const v1::Result& result) {
  fmt::print(
      R"({{"time_s": {:.2f}, "status": "{}", "verified": {}, "tracked": {}, "interrupted": {}}})"
      "\n",
      std::chrono::duration<double>(SinceEpoch(result.capture_time())).count(),
      v1::Status_Name(result.status()), result.has_pose(), result.has_tracked_pose(),
      !result.tracking().interruption().empty());
}

absl::Status DriveLap(const std::string& map, int places, std::uint64_t seed) {
  ASSIGN_OR_RETURN(const sim::Building building, sim::Building::Create({.places = places}));
  const sim::Pass pass = sim::NumberedPass(2, seed);
  ASSIGN_OR_RETURN(const std::vector<sim::Waypoint> route, sim::PlanRoute(building, pass.route));
  const sim::CameraMount camera;
  World world(building, route.front(), pass.conditions);
  sim::WheelOdometry wheels(seed);
  Pilot pilot(route);

  testing::FaultyProxy link(ConnectionOptions::FromEnvironment().server);
  LiveClient live({.server = link.address()}, Start(map, camera), PrintResult,
                  {.max_age = 1h, .stall_timeout = 1h, .longest_backoff = 200ms});

  std::optional<v1::Frame> exposed;
  Timestamp next_exposure = 10ms;
  Timestamp last_posed{};
  Rigid3 odom_from_base;
  for (Timestamp now{}; now < kLongestDrive; now += kTick) {
    const bool cut = now >= kCutStart && now < kCutStart + kCutLength;
    if (now == kCutStart) link.Stall();
    if (now == kCutStart + kCutLength) {
      link.Restore();
      link.Cut();
      while (live.counts().streams < 2 && !live.gave_up()) std::this_thread::sleep_for(1ms);
    }
    odom_from_base = wheels.MoveTo(world.robot().MapFromBase());
    RETURN_IF_ERROR(live.AddOdometry(ToWire(now), ToWire(odom_from_base)));
    if (exposed && now >= SinceEpoch(exposed->capture_time()) + kFrameLatency) {
      live.Submit(*std::move(exposed));
      exposed.reset();
    }
    if (!cut) RETURN_IF_ERROR(WaitForAnswers(live));

    // Without a pose it creeps straight on, to see something else.
    std::optional<Command> command = Command{.speed_mps = 0.1};
    if (const std::optional<LivePose> pose = live.pose()) {
      ASSIGN_OR_RETURN(const Rigid3 believed, FromWire(pose->map_from_base));
      command = pilot.Steer(believed);
      last_posed = now;
      fmt::print(R"({{"time_s": {:.2f}, "cut": {}, "error_m": {:.4f}, "sigma_m": {:.4f}}})"
                 "\n",
                 world.robot().time_s, cut,
                 cv::norm(believed.translation - world.robot().MapFromBase().translation),
                 pose->sigma_m());
    } else if (now - last_posed > kLongestWithoutPose) {
      return FailedPrecondition("the robot has had no pose for {} s", kLongestWithoutPose.count());
    }
    if (!command) {
      const Rigid3 reckoned = route.front().MapFromBase() * odom_from_base;
      fmt::print(R"({{"goal_error_m": {:.4f}, "odometry_error_m": {:.4f}, "streams": {}}})"
                 "\n",
                 cv::norm(world.robot().position - route.back().position),
                 cv::norm(reckoned.translation - world.robot().MapFromBase().translation),
                 live.counts().streams);
      return absl::OkStatus();
    }
    if (next_exposure < now + kTick) {
      const std::chrono::duration<double> into_tick = next_exposure - now;
      exposed.emplace();
      *exposed->mutable_capture_time() = ToWire(next_exposure);
      exposed->mutable_image()->set_data(
          world.Photograph(world.After(*command, into_tick.count()), camera));
      next_exposure += kFramePeriod;
    }
    RETURN_IF_ERROR(world.Move(*command));
  }
  return DeadlineExceeded("the robot did not arrive");
}

}  // namespace
}  // namespace wayfix::client

int main(int argc, char** argv) {
  int places = 0;
  std::uint64_t seed = 0;
  if (argc != 4 || !absl::SimpleAtoi(argv[2], &places) || !absl::SimpleAtoi(argv[3], &seed)) {
    fmt::print(stderr, "usage: wayfix-closed-loop MAP PLACES SEED\n");
    return 2;
  }
  const absl::Status status = wayfix::client::DriveLap(argv[1], places, seed);
  if (!status.ok()) fmt::print(stderr, "{}\n", status.ToString());
  return status.ok() ? 0 : 1;
}
