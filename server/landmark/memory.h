#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "server/features/sparse/short_descriptor.h"
#include "server/landmark/attention/winner_take_all.h"
#include "server/map/landmark.h"

namespace wayfix {

// The strongest features of an earlier frame.
struct PastFrame {
  Features features;
  std::vector<ShortDescriptor> short_descriptors;
  std::vector<cv::Vec3f> points;  // Metres from the camera, zero where unknown.
};

// Where a landmark lay in a camera's last frame.
struct Track {
  LandmarkId id;
  Affine image_from_landmark;
  double unseen_s = 0;  // Time for which it has been followed without being found.
};

struct CameraMemory {
  std::int64_t frames = 0;
  std::optional<Timestamp> capture_time;  // Of its last frame.
  double clock_s = 0;                     // The stream's clock at that frame.
  // The time of watching that this frame stands for: that since the frame before, up to a limit, so
  // that one frame of a slow camera decides nothing alone.
  double watched_s = 0;
  std::shared_ptr<const PastFrame> previous;
  std::vector<Track> tracks;
  // The frame in which the camera came to its present spot, and for how long it has watched since.
  std::shared_ptr<const PastFrame> arrival;
  double still_s = 0;
  AdaptiveStop stop;
};

// What has happened to one landmark on the pass that a stream is now making by it.
struct Encounter {
  double idle_s = 0;    // Travel since it was last seen or expected.
  double missed_s = 0;  // Time for which it was missing from plain view.
  double moved_s = 0;   // Time for which it was seen to have moved.
  bool added = false;
  bool recorded = false;  // A sighting of this pass has been written to the map.
  bool missed = false;    // This pass has concluded that it is not there.
  bool forgotten = false;
};

// What a stream remembers from frame to frame. It is copied for each frame, and starts empty.
struct LandmarkMemory {
  std::map<int, CameraMemory> cameras;
  std::map<LandmarkId, Encounter> encounters;
  // Seconds since the first frame. It only goes forward, whatever the capture times do.
  double clock_s = 0;
  std::map<LandmarkId, double> missed_at_s;  // When this stream recorded each of its recent misses.

  // An empty memory for a camera that has sent no frame.
  const CameraMemory& Of(int camera) const {
    static const CameraMemory kNew;
    const auto found = cameras.find(camera);
    return found == cameras.end() ? kNew : found->second;
  }

  bool AddedOnThisPass(LandmarkId id) const {
    const auto found = encounters.find(id);
    return found != encounters.end() && found->second.added;
  }
};

}  // namespace wayfix
