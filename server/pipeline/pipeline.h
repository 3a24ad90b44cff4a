// The processing of one frame, in two halves, so that the second can run again after a commit
// conflicts. These are pure functions, with no threads, disk or clock.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <variant>

#include "common/frame_decoder.h"
#include "server/pipeline/default_recipe.h"
#include "server/pipeline/frame_answer.h"
#include "server/pipeline/options.h"
#include "server/pipeline/sent_frame.h"
#include "server/pipeline/stage.h"

namespace wayfix {

// What a stream remembers from frame to frame. It starts empty.
struct StreamMemory {
  PlaceMemory place;
  LandmarkMemory landmarks;
  std::map<int, LastPose> last_poses;  // By camera.
  Tracker tracker;
};

struct PipelineContext {
  const MapSnapshot& map;
  const ShardReader& shards;
  const PipelineOptions& options;
  const StreamMemory& memory;
  std::function<void(Stage)> finished;  // Called after each stage, for timing.
};

// The result of the first half: what is measured from the frame before landmarks are matched.
struct Perception {
  Frame frame;
  std::optional<PoseBelief> pose_belief;
  bool ignored_pose_belief = false;  // It is metric, and Wayfix made the map's frame itself.
  // With odometry: the tracker advanced to this frame, the travel since the last, and the predicted
  // pose.
  std::optional<Tracker> tracker;
  std::optional<double> travel;
  std::optional<TrackedPose> predicted;
  double map_probability = 1;  // Among the stream's several maps, for CompareMaps' caller to set.
  // The `paper` recipe's final answer, or the default recipe's observation. It holds neither
  // without a usable model.
  std::variant<std::monostate, PlaceObservation, PlaceAnswer> place;
  std::vector<WeightedPlace> leading_places;  // For choosing the scope, best first.
  Features features;
  absl::Status model_error;
};

// What learning needs from the engine.
struct Learner {
  std::string_view robot;
  Timestamp now;  // Unix time.
  int shard_capacity = 0;
  LandmarkId first_free_id;  // The kMaxAdditions ids from here on are unused.
};

// Attention stops at this many regions, and each gives one landmark at most.
inline constexpr int kMaxAdditions = AttentionOptions::kMostWinners;

// A stage that cannot read what it needs is left out, and the others go on. DataLoss means damage;
// any other error concerns this frame alone.
struct Conclusion {
  FrameAnswer answer;
  StreamMemory memory;  // For the next frame.
  LandmarkChanges changes;
  // What the verdict rests on.
  std::vector<Measurement> measurements;
  std::optional<PoseFindings> poses;  // None if none was sought.
  absl::Status model_error;
  absl::Status landmark_error;
};

// An error means a bad frame.
absl::StatusOr<Perception> Perceive(const SentFrame& sent, FrameDecoder& decoder,
                                    const PipelineContext& context);

// Without a `learner`, landmarks are only recognised.
Conclusion Conclude(const Perception& perception, const Learner* learner,
                    const PipelineContext& context);

}  // namespace wayfix
