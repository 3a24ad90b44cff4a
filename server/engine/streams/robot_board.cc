#include "server/engine/streams/robot_board.h"

#include <algorithm>

namespace wayfix {
namespace {

constexpr std::chrono::seconds kWatchTime{5};

int Streak(int frames, bool holds, const FrameResult& result) {
  return holds ? frames + (result.answer.shows_something_new ? 1 : 0) : 0;
}

}  // namespace

void RobotBoard::Note(const StreamSetup& stream, const FrameResult& result) {
  if (stream.robot.empty() || result.status() == FrameStatus::kSkipped) return;
  const SteadyClock::time_point now = SteadyClock::now();
  const std::lock_guard lock(mutex_);
  RobotStatus& robot = robots_[{stream.map, stream.robot}];
  robot.map = stream.map;
  robot.robot = stream.robot;
  robot.live = stream.pacing == Pacing::kLive;
  robot.status = result.status();
  robot.last_frame = now;
  const bool localized = result.status() == FrameStatus::kLocalized;
  robot.lost_frames = Streak(robot.lost_frames, !localized, result);
  if (localized) {
    robot.place = result.map->NameOf(result.answer.place.place);
    robot.contradicting_frames =
        Streak(robot.contradicting_frames, result.answer.contradicts_pose_belief, result);
  }
  robot.latest = now < watched_until_ ? std::make_shared<const FrameResult>(result) : nullptr;

  if (robots_.size() > kMaxRobots) {
    robots_.erase(std::ranges::min_element(
        robots_, {}, [](const auto& entry) { return entry.second.last_frame; }));
  }
}

std::vector<RobotStatus> RobotBoard::List() const {
  const std::lock_guard lock(mutex_);
  std::vector<RobotStatus> robots;
  robots.reserve(robots_.size());
  for (const auto& [key, robot] : robots_) robots.push_back(robot);
  return robots;
}

void RobotBoard::Tidy() {
  const SteadyClock::time_point now = SteadyClock::now();
  const std::lock_guard lock(mutex_);
  std::erase_if(robots_,
                [&](const auto& entry) { return now - entry.second.last_frame > kMaxSilence; });
  if (now < watched_until_) return;
  for (auto& [key, robot] : robots_) robot.latest = nullptr;
}

void RobotBoard::Watch() {
  const std::lock_guard lock(mutex_);
  watched_until_ = SteadyClock::now() + kWatchTime;
}

}  // namespace wayfix
