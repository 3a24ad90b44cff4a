#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "server/engine/streams/frame_result.h"
#include "server/engine/streams/stream_setup.h"
#include "server/engine/streams/trail.h"

namespace wayfix {

struct RobotStatus {
  std::string map;
  std::string robot;
  bool live = false;
  FrameStatus status = FrameStatus::kNoModel;
  std::string place;  // Where it was last localized.
  SteadyClock::time_point last_frame;
  // In a row, counting only frames that show something new, so a parked robot adds none.
  int lost_frames = 0;
  int contradicting_frames = 0;
  std::shared_ptr<Trail> trail;               // In `map`. Never null, and it goes on growing.
  std::shared_ptr<const FrameResult> latest;  // Null unless the board is being watched.
  SteadyClock::time_point last_chosen;
};

// How each named robot has lately been doing, for the people who look after it. Thread-safe.
class RobotBoard {
 public:
  // Beyond either, the robot that has been silent longest is dropped.
  static constexpr std::size_t kMaxRobots = 1024;
  static constexpr std::chrono::minutes kMaxSilence{15};
  // A picture takes about 1 MB. Those of the robots last chosen are kept first, then the newest.
  static constexpr std::size_t kMaxPictures = 16;

  void Note(const StreamSetup& stream, const FrameResult& result);

  // By map, then by name.
  std::vector<RobotStatus> List() const;

  // Drops silent robots, and results that nobody watches: each holds a picture and a model.
  void Tidy();

  // Has the board keep whole results for the next few seconds. `robot` is the one whose picture is
  // wanted, if any.
  void Watch(const std::string& map, const std::string& robot);

 private:
  void DropExcessPicture();  // With the mutex held.

  mutable std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, RobotStatus> robots_;
  SteadyClock::time_point watched_until_;
};

}  // namespace wayfix
