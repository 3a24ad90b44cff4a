#include "server/engine/streams/robot_board.h"

#include <algorithm>
#include <tuple>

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
  if (!robot.trail || robot.map != result.map_name) robot.trail = std::make_shared<Trail>();
  robot.trail->Add(result, now);
  robot.map = result.map_name;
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
  if (robot.latest) DropExcessPicture();

  if (robots_.size() > kMaxRobots) {
    robots_.erase(std::ranges::min_element(
        robots_, {}, [](const auto& entry) { return entry.second.last_frame; }));
  }
}

void RobotBoard::DropExcessPicture() {
  std::vector<RobotStatus*> pictured;
  for (auto& [key, robot] : robots_) {
    if (robot.latest && !robot.latest->picture.empty()) pictured.push_back(&robot);
  }
  if (pictured.size() <= kMaxPictures) return;
  RobotStatus* least_wanted = std::ranges::min(pictured, {}, [](const RobotStatus* robot) {
    return std::tuple(robot->last_chosen, robot->last_frame);
  });
  FrameResult result = *least_wanted->latest;
  result.picture.release();
  result.matches = {};
  least_wanted->latest = std::make_shared<const FrameResult>(std::move(result));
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

void RobotBoard::Watch(const std::string& map, const std::string& robot) {
  const SteadyClock::time_point now = SteadyClock::now();
  const std::lock_guard lock(mutex_);
  watched_until_ = now + kWatchTime;
  for (auto& [key, status] : robots_) {
    if (status.map == map && status.robot == robot) status.last_chosen = now;
  }
}

}  // namespace wayfix
