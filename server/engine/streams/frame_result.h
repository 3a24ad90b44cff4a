#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/engine/clock.h"
#include "server/pipeline/frame_answer.h"
#include "server/pipeline/frame_matches.h"
#include "server/pipeline/map_snapshot.h"
#include "server/pipeline/stage.h"

namespace wayfix {

// What a result repeats of its frame.
struct Ticket {
  std::uint64_t sequence = 0;
  std::string source;
  std::string camera;
  std::optional<Timestamp> capture_time;
};

struct Learning {
  bool committed = false;
  std::string reason;
  int conflicts = 0;
};

struct Refreshing {
  int views_offered = 0;
  std::string reason;
};

// Where the camera may be in another of the stream's maps.
struct OtherMap {
  std::string name;
  std::shared_ptr<const MapSnapshot> map;
  Candidate candidate;
};

struct FrameResult {
  FrameStatus status() const { return answer.place.status; }

  Ticket ticket;
  std::string map_name;  // The likeliest of the stream's.
  FrameAnswer answer;
  std::string reason;
  std::optional<Learning> learning;
  std::optional<Refreshing> refreshing;
  std::array<Seconds, kStageNames.size()> times{};
  Seconds total_time{};

  // The rest is empty unless the frame was looked at.
  std::shared_ptr<const MapSnapshot> map;  // Gives the answer's ids their names.
  std::vector<OtherMap> other_maps;
  Rigid3 camera_from_base;
  std::vector<cv::Rect2f> sent_boxes;  // The landmarks' boxes in the image as it was sent.
  cv::Mat picture;                     // As the stages saw it.
  FrameMatches matches;
};

}  // namespace wayfix
