// The landmark stage with a map in memory, for tests and experiments that need no server.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "server/landmark/landmark_stage.h"

namespace wayfix::testing {

// Shards that take change sets by the store's rules.
class MemoryShards : public ShardReader {
 public:
  absl::StatusOr<std::shared_ptr<const Shard>> ReadShard(PlaceId place) const override;

  // False, with nothing changed, on a conflict.
  bool Commit(const LandmarkChanges& changes);

  LandmarkId NewId() { return {++last_id_}; }
  std::vector<Landmark> All() const;
  std::optional<Landmark> Find(LandmarkId id) const;

 private:
  std::shared_ptr<const Shard> At(PlaceId place) const;

  std::map<PlaceId, std::shared_ptr<const Shard>> shards_;
  Version version_ = 0;
  std::uint64_t last_id_ = 0;
};

struct LandmarkMap {
  explicit LandmarkMap(Topology places = {}, std::span<const View> views = {});

  std::shared_ptr<const Topology> topology;
  PlaceFinder finder;
  MemoryShards shards;
  int shard_capacity = 2000;
  Timestamp now{};  // A second passes with each frame.
};

// What the rest of the pipeline would tell the stage about a frame.
struct Situation {
  PlaceAnswer place;
  std::optional<PoseBelief> pose_belief;
  std::optional<Rigid3> verified_map_from_camera;
  std::vector<PointMatch> verified_points;
  std::string robot = "rig";

  static Situation LocalizedIn(PlaceId place);
  // With no model, but a pose belief that is sure of `map_from_camera`.
  static Situation At(const Rigid3& map_from_camera, const LandmarkMap& map);
};

struct Step {
  LandmarkMatches matches;
  LandmarkOutcome outcome;
  double match_cpu_ms = 0;
  double learn_cpu_ms = 0;
};

class LandmarkStream {
 public:
  explicit LandmarkStream(LandmarkMap& map, const LandmarkOptions& options = {},
                          bool learning = true)
      : map_(map), options_(options), learning_(learning) {}

  // Runs the stage and commits what it changes.
  Step See(const Frame& frame, const Situation& situation = {});
  Step See(const Frame& frame, const Features& features, const Situation& situation = {});

  // The two halves of See, so that streams can be interleaved.
  Step Look(const Frame& frame, const Features& features, const Situation& situation = {}) const;
  bool Commit(const Step& step);

 private:
  LandmarkMap& map_;
  LandmarkOptions options_;
  bool learning_;
  LandmarkMemory memory_;
};

// The CPU time that this thread has used.
double ThreadCpuMs();

}  // namespace wayfix::testing
