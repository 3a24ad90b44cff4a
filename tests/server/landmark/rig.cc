#include "tests/server/landmark/rig.h"

#include <algorithm>
#include <ctime>
#include <stdexcept>
#include <utility>

#include "server/features/sparse/sparse_sift.h"

namespace wayfix::testing {

double ThreadCpuMs() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return 1e3 * time.tv_sec + 1e-6 * time.tv_nsec;
}

std::shared_ptr<const Shard> MemoryShards::At(PlaceId place) const {
  const auto found = shards_.find(place);
  return found != shards_.end() ? found->second : std::make_shared<const Shard>(Shard{place});
}

absl::StatusOr<std::shared_ptr<const Shard>> MemoryShards::ReadShard(PlaceId place) const {
  return At(place);
}

bool MemoryShards::Commit(const LandmarkChanges& changes) {
  const auto is_current = [this](const Landmark& read) {
    const Landmark* stored = At(read.place)->Find(read.id);
    return stored != nullptr && stored->version == read.version;
  };
  const auto is_unchanged = [this](const LandmarkChanges::ShardRead& read) {
    return At(read.place)->version == read.version;
  };
  if (!std::ranges::all_of(changes.shards_read, is_unchanged) ||
      !std::ranges::all_of(changes.updates, is_current, &LandmarkChanges::Update::before) ||
      !std::ranges::all_of(changes.retirements, is_current,
                           &LandmarkChanges::Retirement::landmark)) {
    return false;
  }

  ++version_;
  std::map<PlaceId, Shard> edited;
  const auto edit = [&](PlaceId place, bool comes_or_goes) -> std::vector<Landmark>& {
    Shard& shard = edited.try_emplace(place, *At(place)).first->second;
    if (comes_or_goes) shard.version = version_;
    return shard.landmarks;
  };
  const auto remove = [&](const Landmark& landmark, bool goes) {
    std::erase_if(edit(landmark.place, goes),
                  [&](const Landmark& each) { return each.id == landmark.id; });
  };
  const auto put = [&](const Landmark& landmark, bool comes) {
    std::vector<Landmark>& all = edit(landmark.place, comes);
    all.insert(std::ranges::lower_bound(all, landmark.id, {}, &Landmark::id), landmark)->version =
        version_;
  };
  for (const auto& retirement : changes.retirements) remove(retirement.landmark, true);
  for (const auto& addition : changes.additions) put(addition.landmark, true);
  for (const auto& [before, after] : changes.updates) {
    remove(before, before.place != after.place);
    put(after, before.place != after.place);
  }
  for (auto& [place, shard] : edited) shards_[place] = std::make_shared<Shard>(std::move(shard));
  return true;
}

std::vector<Landmark> MemoryShards::All() const {
  std::vector<Landmark> all;
  for (const auto& [place, shard] : shards_) {
    all.insert(all.end(), shard->landmarks.begin(), shard->landmarks.end());
  }
  return all;
}

std::optional<Landmark> MemoryShards::Find(LandmarkId id) const {
  for (const auto& [place, shard] : shards_) {
    if (const Landmark* landmark = shard->Find(id)) return *landmark;
  }
  return std::nullopt;
}

LandmarkMap::LandmarkMap(Topology places, std::span<const View> views)
    : topology(std::make_shared<const Topology>(std::move(places))), finder(topology, views) {}

Situation Situation::LocalizedIn(PlaceId place) {
  return {.place = {.status = FrameStatus::kLocalized,
                    .place = place,
                    .candidates = {{.place = place, .probability = 1}}}};
}

Situation Situation::At(const Rigid3& map_from_camera, const LandmarkMap& map) {
  const UncertainPose pose{map_from_camera, cv::Matx66d::eye() * 1e-4};
  return {.pose_belief = PoseBeliefFromGaussian(pose, {}, map.finder).value()};
}

Step LandmarkStream::Look(const Frame& frame, const Features& features,
                          const Situation& situation) const {
  const LandmarkContext context{
      .frame = frame,
      .features = features,
      .topology = *map_.topology,
      .place_finder = map_.finder,
      .shards = map_.shards,
      .pose_belief = situation.pose_belief ? &*situation.pose_belief : nullptr,
      .memory = memory_,
      .options = options_,
      .learning = learning_};
  const LearningContext learning{.place = situation.place,
                                 .verified_map_from_camera = situation.verified_map_from_camera,
                                 .verified_points = situation.verified_points,
                                 .robot = situation.robot,
                                 .now = map_.now += std::chrono::seconds(1),
                                 .shard_capacity = map_.shard_capacity,
                                 .new_id = [this] { return map_.shards.NewId(); }};
  std::vector<WeightedPlace> leading;
  leading.reserve(situation.place.candidates.size());
  for (const Candidate& each : situation.place.candidates) {
    leading.push_back({each.place, each.probability});
  }
  const double start_ms = ThreadCpuMs();
  const FrameIndex index(features, frame.grey.size());
  Step step{.matches = MatchLandmarks(context, index, leading).value()};
  step.match_cpu_ms = ThreadCpuMs() - start_ms;
  step.outcome = LearnLandmarks(context, index, step.matches, learning).value();
  step.learn_cpu_ms = ThreadCpuMs() - start_ms - step.match_cpu_ms;
  return step;
}

bool LandmarkStream::Commit(const Step& step) {
  if (!map_.shards.Commit(step.outcome.changes)) return false;
  memory_ = step.outcome.memory;
  return true;
}

Step LandmarkStream::See(const Frame& frame, const Features& features, const Situation& situation) {
  Step step = Look(frame, features, situation);
  if (!Commit(step)) throw std::logic_error("a frame's changes conflict with the map that it read");
  return step;
}

Step LandmarkStream::See(const Frame& frame, const Situation& situation) {
  return See(frame, ExtractSparseSift(frame.grey), situation);
}

}  // namespace wayfix::testing
