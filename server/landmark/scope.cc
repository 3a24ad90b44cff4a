#include "server/landmark/scope.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>

#include "common/status.h"
#include "server/landmark/depth.h"

namespace wayfix {
namespace {

constexpr double kNegligibleWeight = 0.02;

// A thing on a wall lies on the outline between two places. A point a little nearer to the camera
// lies in the place from which it can be seen.
cv::Vec3d StepBack(const cv::Vec3d& point) {
  constexpr double kStepM = 0.3;
  return point * std::max(0.0, 1 - kStepM / cv::norm(point));
}

// The places that the frame shows, by its range under a spread of the pose belief's samples.
std::vector<WeightedPlace> PlacesInView(const LandmarkContext& context) {
  constexpr std::size_t kSampleStride = 8;
  constexpr std::size_t kPoints = 24;
  std::vector<Rigid3> samples;
  for (std::size_t i = 0; i < context.pose_belief->samples.size(); i += kSampleStride) {
    samples.push_back(context.pose_belief->samples[i]);
  }
  std::map<PlaceId, double> weights;
  const std::vector<Keypoint>& keypoints = context.features.keypoints;
  for (std::size_t i = 0; i < keypoints.size(); i += keypoints.size() / kPoints + 1) {
    const cv::Vec3f point = PointAt(context.frame, keypoints[i].position);
    if (!IsKnown(point)) continue;
    for (const auto& seen : PlacesOfPoint(samples, StepBack(point), context.place_finder)) {
      weights[seen.place] += seen.weight;
    }
  }
  std::vector<WeightedPlace> places;
  places.reserve(weights.size());
  for (const auto& [place, weight] : weights) places.push_back({place, weight});
  std::ranges::stable_sort(places, std::greater{}, &WeightedPlace::weight);
  return places;
}

// A list without repeats, of places that exist.
class PlaceList {
 public:
  PlaceList(const Topology& topology, std::size_t capacity)
      : topology_(topology), capacity_(capacity) {}

  void Add(PlaceId place) {
    if (places_.size() < capacity_ && topology_.Find(place) != nullptr &&
        std::ranges::find(places_, place) == places_.end()) {
      places_.push_back(place);
    }
  }

  void AddLeading(std::span<const WeightedPlace> weighted, std::size_t count) {
    for (const WeightedPlace& each : weighted.first(std::min(count, weighted.size()))) {
      if (each.weight >= kNegligibleWeight * weighted.front().weight) Add(each.place);
    }
  }

  void AddNeighboursOfFirst() {
    if (places_.empty()) return;
    for (const PlaceId neighbour : topology_.Find(places_.front())->neighbours) Add(neighbour);
  }

  const std::vector<PlaceId>& places() const { return places_; }

 private:
  const Topology& topology_;
  std::size_t capacity_;
  std::vector<PlaceId> places_;
};

// `count` of the map's places, or all if it has no more. Successive turns cycle through them all.
std::vector<PlaceId> PlacesInTurn(const Topology& topology, std::size_t count, std::int64_t turn) {
  std::vector<PlaceId> places;
  places.reserve(topology.places.size());
  for (const auto& [id, place] : topology.places) places.push_back(id);
  if (places.size() <= count) return places;
  std::ranges::rotate(places, places.begin() + turn * count % places.size());
  places.resize(count);
  return places;
}

std::vector<PlaceId> PlacesToSearch(const LandmarkContext& context,
                                    std::span<const WeightedPlace> leading) {
  const Topology& topology = context.topology;
  const MatchingOptions& options = context.options.matching;
  if (options.all_shards) return PlacesInTurn(topology, topology.places.size(), 0);

  const auto capacity = static_cast<std::size_t>(options.max_shards);
  const PoseBelief* belief = context.pose_belief;
  const bool knows_view = belief != nullptr && !belief->samples.empty() && HasPoints(context.frame);
  PlaceList list(topology, capacity);
  if (belief != nullptr) list.AddLeading(belief->places, (capacity + 1) / 2);
  list.AddLeading(leading, 3);
  if (knows_view) {
    list.AddLeading(PlacesInView(context), capacity);
  } else {
    list.AddNeighboursOfFirst();
  }
  if (belief != nullptr) list.AddLeading(belief->places, capacity);
  if (list.places().empty()) return PlacesInTurn(topology, capacity, context.camera().frames);
  return list.places();
}

}  // namespace

const Shard* Scope::Find(PlaceId place) const {
  const auto found = std::ranges::find(shards, place, &Shard::place);
  return found == shards.end() ? nullptr : found->get();
}

const Landmark* Scope::Find(LandmarkId id) const {
  for (const auto& shard : shards) {
    if (const Landmark* landmark = shard->Find(id)) return landmark;
  }
  return nullptr;
}

int Scope::CountLandmarks() const {
  int count = 0;
  for (const auto& shard : shards) count += static_cast<int>(shard->landmarks.size());
  return count;
}

absl::StatusOr<Scope> ChooseScope(const LandmarkContext& context,
                                  std::span<const WeightedPlace> leading_places) {
  std::vector<PlaceId> places = PlacesToSearch(context, leading_places);
  places.push_back(kUnplaced);
  Scope scope;
  for (const PlaceId place : places) {
    ASSIGN_OR_RETURN(scope.shards.emplace_back(), context.shards.ReadShard(place));
  }
  return scope;
}

const Shard* ShardFor(const cv::Vec3f& center, PlaceId camera_place, const Scope& scope,
                      const LandmarkContext& context) {
  if (IsKnown(center) && context.pose_belief != nullptr) {
    const std::vector<WeightedPlace> places =
        PlacesOfPoint(context.pose_belief->samples, StepBack(center), context.place_finder);
    if (!places.empty() && places.front().weight >= kConfidentWeight) {
      if (const Shard* shard = scope.Find(places.front().place)) return shard;
    }
  }
  return scope.Find(camera_place);
}

}  // namespace wayfix
