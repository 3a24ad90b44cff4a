#include "server/mapping/keyframes.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "server/mapping/make_view_points.h"
#include "server/mapping/median.h"
#include "server/mapping/track_points.h"

namespace wayfix {
namespace {

class KeyframeMaker {
 public:
  KeyframeMaker(const MappingInput& input, Bundle bundle)
      : input_(input),
        bundle_(std::move(bundle)),
        points_(bundle_.tracks.size()),
        track_ids_(bundle_.tracks.size()),
        observations_(bundle_.views.size()) {}

  absl::Status Triangulate() {
    constexpr std::size_t kBatch = 1024;
    const std::size_t count = bundle_.tracks.size();
    RETURN_IF_ERROR(input_.for_each("triangulating", (count + kBatch - 1) / kBatch, [&](int batch) {
      for (std::size_t i = batch * kBatch; i < std::min(count, (batch + 1) * kBatch); ++i) {
        const auto point = TriangulateTrack(bundle_, input_.options.points, bundle_.tracks[i]);
        if (point) points_[i] = *point;
      }
      return absl::OkStatus();
    }));
    for (std::size_t i = 0; i < count; ++i) {
      for (const Observation& observation : bundle_.tracks[i]) {
        observations_[observation.view].push_back({i, &observation});
      }
    }
    return absl::OkStatus();
  }

  // A track's id is made from its first keypoint, unless a fixed view already stores an id for it.
  absl::Status AssignTrackIds(const SolvedViews& solved) {
    constexpr int kKeypointBits = 16;
    for (std::size_t i = 0; i < track_ids_.size(); ++i) {
      if (bundle_.tracks[i].empty()) continue;
      const Observation& first = bundle_.tracks[i].front();
      track_ids_[i] = (bundle_.views[first.view].view->id.value << kKeypointBits) + first.keypoint;
    }
    for (std::size_t i = 0; i < bundle_.views.size(); ++i) {
      const BundleView& view = bundle_.views[i];
      if (view.role != ViewRole::kFixed || !solved.at(view.view->id).points) continue;
      ASSIGN_OR_RETURN(const ViewPoints kept, input_.read_points(*solved.at(view.view->id).points));
      std::map<int, std::uint64_t> ids;
      for (const ViewPoint& point : kept.seen.points) ids[point.keypoint] = point.track;
      for (const auto& [track, observation] : observations_[i]) {
        if (const std::uint64_t id = ids[observation->keypoint]) track_ids_[track] = id;
      }
    }
    return absl::OkStatus();
  }

  absl::Status Write(SolvedViews& solved) const {
    std::vector<std::pair<int, SolvedView*>> moved;
    for (int i = 0; i < std::ssize(bundle_.views); ++i) {
      const BundleView& view = bundle_.views[i];
      if (view.role != ViewRole::kFixed) moved.emplace_back(i, &solved[view.view->id]);
    }
    return input_.for_each("finding points", moved.size(), [&](int k) -> absl::Status {
      ASSIGN_OR_RETURN(*moved[k].second, Solve(moved[k].first));
      return absl::OkStatus();
    });
  }

 private:
  struct TrackObservation {
    std::size_t track = 0;
    const Observation* observation = nullptr;
  };

  absl::StatusOr<SolvedView> Solve(int index) const {
    const BundleView& view = bundle_.views[index];
    SolvedView solved{.given_from_adjusted = GivenFromAdjusted(view)};
    std::vector<TrackedPoint> tracked;
    std::vector<double> errors_px;
    for (const auto& [track, observation] : observations_[index]) {
      TrackedPoint& point = tracked.emplace_back(SeenFrom(view.map_from_camera, points_[track]));
      point.keypoint = observation->keypoint;
      point.track = track_ids_[track];
      errors_px.push_back(
          cv::norm(view.view->pinhole->Project(point.position) - cv::Point2d(observation->pixel)));
    }
    solved.reprojection_error_px = MedianOf(std::move(errors_px));

    ASSIGN_OR_RETURN(const auto features, input_.features(view.view->id));
    ASSIGN_OR_RETURN(const Frame frame, input_.decode(*view.view));
    const ViewPoints points = MakeViewPoints(*view.view, frame, *features, tracked, bundle_.noise,
                                             bundle_.DepthScale(view.view->pass));
    if (!FixesAPosition(points.seen)) return solved;
    ASSIGN_OR_RETURN(solved.points, input_.write_points(points));
    const std::vector<int> covisible = Covisible(index);
    for (const int other : covisible) solved.covisible.push_back(bundle_.views[other].view->id);
    SetUncertainty(covisible, solved);
    return solved;
  }

  static Rigid3 GivenFromAdjusted(const BundleView& view) {
    const Rigid3& given = *view.view->map_from_camera;
    return {given.rotation.t() * view.map_from_camera.rotation,
            given.rotation.t() * (view.map_from_camera.translation - given.translation)};
  }

  bool FixesAPosition(const PointSet& seen) const {
    const PointOptions& options = input_.options.points;
    return std::ranges::count_if(seen.points, [&](const ViewPoint& point) {
             return point.range_sigma_share <= options.max_range_sigma_share;
           }) >= options.min_points;
  }

  // The views that share enough points with this one, those with the most first.
  std::vector<int> Covisible(int index) const {
    std::vector<int> shared(bundle_.views.size());
    for (const TrackObservation& seen : observations_[index]) {
      for (const Observation& other : bundle_.tracks[seen.track]) ++shared[other.view];
    }
    const PointOptions& options = input_.options.points;
    std::vector<int> others;
    for (int other = 0; other < std::ssize(shared); ++other) {
      if (other != index && shared[other] >= options.min_points) others.push_back(other);
    }
    std::ranges::stable_sort(others, std::greater(), [&](int other) { return shared[other]; });
    others.resize(std::min<std::size_t>(others.size(), options.max_covisible));
    return others;
  }

  // The given poses define the map's frame, so a keyframe's uncertainty is the root mean square of
  // the corrections around it. The noise of a given pose counts as one more sample, and is the only
  // one for a view without neighbours.
  void SetUncertainty(std::span<const int> covisible, SolvedView& solved) const {
    const PoseNoise& noise = input_.options.adjustment.given_noise;
    double squared_m = noise.position_m * noise.position_m;
    double squared_rad = noise.rotation_rad * noise.rotation_rad;
    for (const int other : covisible) {
      const Rigid3 correction = GivenFromAdjusted(bundle_.views[other]);
      squared_m += correction.translation.dot(correction.translation) / 3;
      squared_rad += std::pow(AngleBetween(correction.rotation, cv::Matx33d::eye()), 2) / 3;
    }
    const auto samples = static_cast<double>(covisible.size() + 1);
    solved.sigma_m = std::sqrt(squared_m / samples);
    solved.sigma_rad = std::sqrt(squared_rad / samples);
  }

  const MappingInput& input_;
  Bundle bundle_;
  // By track. A track without a point is empty.
  std::vector<InverseRangePoint> points_;
  std::vector<std::uint64_t> track_ids_;
  std::vector<std::vector<TrackObservation>> observations_;  // By view.
};

}  // namespace

absl::Status MakeKeyframes(const MappingInput& input, Bundle bundle, SolvedViews& solved) {
  KeyframeMaker maker(input, std::move(bundle));
  RETURN_IF_ERROR(maker.Triangulate());
  RETURN_IF_ERROR(maker.AssignTrackIds(solved));
  return maker.Write(solved);
}

}  // namespace wayfix
