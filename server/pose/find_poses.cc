#include "server/pose/find_poses.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/median.h"
#include "server/geometry/absolute_pose.h"
#include "server/geometry/refine_pose.h"
#include "server/pose/measure_cues.h"
#include "server/pose/point_matcher.h"

namespace wayfix {
namespace {

// A pose needs twice the three matches that any pose fits exactly.
constexpr int kMinInliers = 6;
// Rounds of guided matching and refinement. Nearly every pose stops gaining inliers within these.
constexpr int kMaxRounds = 3;
// Poses whose ViewpointChange is below this are one pose. Few matches on one wall leave false
// minima about this far from the true one.
constexpr double kSamePoseRad = 0.25;

double MedianDepth(std::span<const Correspondence> matches, const Rigid3& camera_from_map) {
  std::vector<double> depths;
  depths.reserve(matches.size());
  for (const Correspondence& match : matches) {
    depths.push_back((camera_from_map * match.point.position)[2]);
  }
  return Median(std::move(depths));
}

// The keyframe that gave the most inliers; null if landmarks gave them all.
const Keyframe* MainKeyframe(const PoseFit& fit, const GuidedMatches& guided) {
  const Keyframe* main = nullptr;
  std::ptrdiff_t most = 0;
  for (const LoadedReference& reference : guided.references) {
    const auto count = std::ranges::count_if(fit.inliers, [&](const Correspondence& match) {
      return match.feature >= 0 && guided.sources[match.feature] == &reference.view();
    });
    if (count <= most) continue;
    most = count;
    main = &reference.view();
  }
  return main;
}

// The fit's covariance, allowing for errors that its matches share, plus the structure's own.
cv::Matx66d FullCovariance(const PoseFit& fit, const Keyframe* anchor, const PoseOptions& options) {
  const auto matches = static_cast<double>(fit.inliers.size());
  cv::Matx66d covariance = fit.map_from_camera.covariance *
                           (matches / fit.spots + options.error_correlation * (matches - 1));
  // A pose from landmarks alone gets the default uncertainty of a keyframe.
  static const Keyframe kUnknown{};
  const Keyframe& keyframe = anchor != nullptr ? *anchor : kUnknown;
  for (int axis = 0; axis < 3; ++axis) {
    covariance(axis, axis) += keyframe.sigma_m * keyframe.sigma_m;
    covariance(3 + axis, 3 + axis) += keyframe.sigma_rad * keyframe.sigma_rad;
  }
  return covariance;
}

// The hypotheses for one frame so far. Each Try finds a rough pose from a few matches, then looks
// for all that should be in view from there, and measures the outcome.
class PoseSearch {
 public:
  explicit PoseSearch(const PoseQuery& query)
      : query_(query),
        options_(query.options),
        pinhole_(*query.frame.pinhole),
        matcher_(query.index, pinhole_, options_),
        meter_(query) {
    for (const PointMatch& match : query.landmark_points) {
      landmarks_.push_back({{.position = match.pixel}, {.position = match.point}});
    }
  }

  // The cheapest and likeliest tries come first.
  absl::StatusOr<PoseFindings> Run() && {
    if (query_.structure == nullptr || query_.structure->empty()) {
      RETURN_IF_ERROR(TryLandmarks());
      return std::move(findings_);
    }
    if (query_.last) RETURN_IF_ERROR(TryNear(*query_.last));
    const bool tracked = Verified();
    for (const ViewId id : query_.likely_views) RETURN_IF_ERROR(TryView(id));
    for (const ViewId id : query_.similar_views) {
      if (!Verified()) RETURN_IF_ERROR(TryView(id));
    }
    if (!Verified()) RETURN_IF_ERROR(TryLandmarks());
    if (!Verified()) RETURN_IF_ERROR(Sweep());
    if (!tracked && !hypotheses().empty() && !Settled(hypotheses().front())) {
      // A pose from few matches may sit in a false minimum, which better reference views can
      // correct.
      const PoseHypothesis& best = hypotheses().front();
      RETURN_IF_ERROR(TryNear({best.map_from_camera.pose, best.depth_m}));
    }
    return std::move(findings_);
  }

 private:
  std::vector<PoseHypothesis>& hypotheses() { return findings_.hypotheses; }

  bool IsVerified(const PoseHypothesis& pose) const {
    return pose.log_odds >= query_.verified_log_odds;
  }
  bool Verified() { return !hypotheses().empty() && IsVerified(hypotheses().front()); }
  // Whether matching again could add nothing.
  bool Settled(const PoseHypothesis& pose) const { return pose.inliers >= options_.enough_inliers; }
  double RoughSigmas() const { return 2 * options_.inlier_sigmas; }

  // The likeliest hypothesis within `radians` of the pose, or null.
  PoseHypothesis* KnownAt(const Rigid3& map_from_camera, double radians) {
    const auto known = std::ranges::find_if(hypotheses(), [&](const PoseHypothesis& other) {
      return ViewpointChange(map_from_camera, other.map_from_camera.pose, other.depth_m) < radians;
    });
    return known == hypotheses().end() ? nullptr : &*known;
  }

  absl::StatusOr<std::vector<LoadedReference>> Load(
      std::span<const ReferenceView> references) const {
    std::vector<LoadedReference> loaded;
    for (const ReferenceView& reference : references) {
      ASSIGN_OR_RETURN(auto points, query_.structure->Points(*reference.view));
      loaded.push_back({reference, std::move(points)});
    }
    return loaded;
  }

  absl::StatusOr<std::vector<LoadedReference>> LoadCovering(const Frustum& frustum) const {
    if (query_.structure == nullptr) return std::vector<LoadedReference>();
    return Load(Covering(*query_.structure, frustum, options_.keyframes));
  }

  // Assumes that the camera has moved little since `last`, which rules out most false matches.
  absl::Status TryNear(const LastPose& last) {
    const Rigid3 last_from_map = last.map_from_camera.Inverse();
    const double reach_px = PossibleChange(last, options_) * pinhole_.fx;
    // By now the camera may be looking anywhere.
    if (last.frames_missed > 0 && reach_px > pinhole_.size.width) return absl::OkStatus();
    ASSIGN_OR_RETURN(const auto references,
                     LoadCovering({last.map_from_camera, pinhole_, last.depth_m}));
    std::vector<Correspondence> pool;
    for (const LoadedReference& reference : references) {
      std::vector<Correspondence> matches = matcher_.MatchByDescriptor(reference);
      std::erase_if(matches, [&](const Correspondence& match) {
        const auto seen = Projection::Of(match.point, pinhole_, last_from_map);
        return !seen || cv::norm(seen->pixel() - cv::Point2d(match.keypoint.position)) > reach_px;
      });
      RETURN_IF_ERROR(TryMatches(matches, &reference.view()));
      if (Verified() && Settled(hypotheses().front())) return absl::OkStatus();
      pool.insert(pool.end(), matches.begin(), matches.end());
    }
    // In a blurred frame, only several reference views together have enough matches.
    std::ranges::stable_sort(pool, {}, &Correspondence::doubt);
    return TryMatches(pool, nullptr);
  }

  absl::Status TryView(ViewId id) {
    const Keyframe* view = query_.structure->Find(id);
    if (view == nullptr || std::ranges::count(findings_.tried_views, id) > 0) {
      return absl::OkStatus();
    }
    findings_.tried_views.push_back(id);
    const PoseHypothesis* known = KnownAt(view->map_from_camera, 2 * options_.step_rad);
    return known != nullptr && IsVerified(*known) ? absl::OkStatus() : TryReference({view});
  }

  absl::Status TryReference(const ReferenceView& reference) {
    ASSIGN_OR_RETURN(auto points, query_.structure->Points(*reference.view));
    // A keyframe without depth has no orbited rendering.
    const ReferenceView usable = {reference.view,
                                  reference.orbited && !points->orbited.points.empty()};
    if (std::ranges::count(tried_, usable) > 0) return absl::OkStatus();
    tried_.push_back(usable);
    return TryMatches(matcher_.MatchByDescriptor({usable, std::move(points)}), reference.view);
  }

  absl::Status Sweep() {
    std::vector<cv::Vec3d> centers;
    if (query_.last) centers.push_back(query_.last->map_from_camera.translation);
    if (!findings_.tried_views.empty()) {
      const Keyframe* likeliest = query_.structure->Find(findings_.tried_views.front());
      centers.push_back(likeliest->map_from_camera.translation);
    }
    // Without a last pose to count frames from, the frame's own pixels choose the sample.
    const std::int64_t turn =
        query_.last ? query_.last->frames_missed
                    : static_cast<std::int64_t>(cv::norm(query_.frame.grey, cv::NORM_L1));
    for (const cv::Vec3d& center : centers) {
      const int count = options_.sweep_keyframes / static_cast<int>(centers.size());
      for (const ReferenceView& reference :
           SampleAround(*query_.structure, center, options_.sweep_m, count, turn)) {
        if (!Verified()) RETURN_IF_ERROR(TryReference(reference));
      }
    }
    return absl::OkStatus();
  }

  absl::Status TryLandmarks() {
    const auto guess = AbsolutePoseFromPositions(landmarks_, pinhole_, RoughSigmas());
    return guess ? Pursue(landmarks_, *guess, nullptr) : absl::OkStatus();
  }

  absl::Status TryMatches(std::span<const Correspondence> matches, const Keyframe* anchor) {
    const auto guess = AbsolutePoseFromShapes(matches, pinhole_, RoughSigmas());
    return guess ? Pursue(matches, *guess, anchor) : absl::OkStatus();
  }

  // Refines a pose on the matches that it roughly explains, then keeps those within `sigmas`.
  std::optional<PoseFit> Fit(std::span<const Correspondence> matches, const Rigid3& guess,
                             double sigmas) const {
    const std::optional<UncertainPose> refined =
        RefinePose(FindInliers(matches, pinhole_, guess, RoughSigmas()), pinhole_, guess);
    if (!refined) return std::nullopt;
    const Rigid3 camera_from_map = refined->pose.Inverse();
    PoseFit fit = {*refined, FindInliers(matches, pinhole_, camera_from_map, sigmas)};
    fit.spots = CountSpots(fit.inliers);
    if (fit.spots < kMinInliers) return std::nullopt;
    fit.depth_m = MedianDepth(fit.inliers, camera_from_map);
    return fit;
  }

  // Refines a rough pose and, unless that is conclusive, the mirrored pose that its inliers allow.
  absl::Status Pursue(std::span<const Correspondence> matches, const Rigid3& guess,
                      const Keyframe* anchor) {
    ASSIGN_OR_RETURN(auto fit, Grow(Fit(matches, guess, RoughSigmas()), anchor));
    if (!fit || fit->spots >= options_.enough_inliers) return absl::OkStatus();
    const Rigid3& pose = fit->map_from_camera.pose;
    const std::optional<UncertainPose> other =
        RefinePose(fit->inliers, pinhole_, FromTheOtherSide(fit->inliers, pose.Inverse()));
    if (!other || ViewpointChange(other->pose, pose, fit->depth_m) < kSamePoseRad) {
      return absl::OkStatus();
    }
    // The points' axes hold only for the side that they were described from.
    for (Correspondence& match : fit->inliers) match.point.axis = {};
    return Grow(Fit(fit->inliers, other->pose.Inverse(), RoughSigmas()), anchor).status();
  }

  // Runs guided matching from a rough pose, fits the pose again, and keeps and returns the outcome.
  absl::StatusOr<std::optional<PoseFit>> Grow(std::optional<PoseFit> fit, const Keyframe* anchor) {
    if (!fit) return std::nullopt;
    const PoseHypothesis* known = KnownAt(fit->map_from_camera.pose, kSamePoseRad);
    // A start with under half the inliers of a known pose would only lead to that pose again.
    if (known != nullptr && (Settled(*known) || known->inliers > 2 * fit->spots)) {
      return std::nullopt;
    }
    GuidedMatches guided;
    for (int round = 0; round < kMaxRounds; ++round) {
      const Rigid3 pose = fit->map_from_camera.pose;
      const int spots_before = fit->spots;
      ASSIGN_OR_RETURN(const auto references, LoadCovering({pose, pinhole_, fit->depth_m, anchor}));
      guided = matcher_.MatchByPose(references, landmarks_, pose.Inverse());
      fit = Fit(guided.matches, pose.Inverse(), options_.inlier_sigmas);
      if (!fit) return std::nullopt;
      anchor = MainKeyframe(*fit, guided);
      if (fit->spots <= spots_before || fit->spots >= options_.enough_inliers) break;
    }
    WeighByLikeness(fit->inliers);
    fit->map_from_camera = RefinePose(fit->inliers, pinhole_, fit->map_from_camera.pose.Inverse())
                               .value_or(fit->map_from_camera);
    fit->map_from_camera.covariance = FullCovariance(*fit, anchor, options_);
    Keep(*fit, meter_.Measure(*fit, guided));
    return fit;
  }

  void Keep(const PoseFit& fit, const PoseCues& cues) {
    PoseHypothesis pose = {fit.map_from_camera, fit.spots, fit.depth_m, cues, query_.judge(cues)};
    const auto is_same = [&](const PoseHypothesis& other) {
      return ViewpointChange(fit.map_from_camera.pose, other.map_from_camera.pose,
                             std::max(fit.depth_m, other.depth_m)) < kSamePoseRad;
    };
    const auto same = std::ranges::find_if(hypotheses(), is_same);
    if (same != hypotheses().end() && same->log_odds >= pose.log_odds) return;
    std::erase_if(hypotheses(), is_same);
    for (const Correspondence& match : fit.inliers) {
      pose.points.push_back({match.keypoint.position, match.point.position});
    }
    const auto place = std::ranges::upper_bound(hypotheses(), pose.log_odds, std::greater(),
                                                &PoseHypothesis::log_odds);
    hypotheses().insert(place, std::move(pose));
  }

  const PoseQuery& query_;
  const PoseOptions& options_;
  const Pinhole& pinhole_;
  PointMatcher matcher_;
  CueMeter meter_;
  std::vector<Correspondence> landmarks_;
  std::vector<ReferenceView> tried_;
  PoseFindings findings_;
};

}  // namespace

LastPose PredictedPose(const UncertainPose& map_from_camera, double depth_m,
                       const PoseOptions& options) {
  const double sigma_rad = std::sqrt(cv::trace(map_from_camera.covariance.get_minor<3, 3>(3, 3)));
  const double steps =
      3 * std::hypot(sigma_rad, PositionSigma(map_from_camera) / depth_m) / options.step_rad;
  return {map_from_camera.pose, depth_m, static_cast<std::int64_t>(steps * steps)};
}

absl::StatusOr<PoseFindings> FindPoses(const PoseQuery& query) { return PoseSearch(query).Run(); }

}  // namespace wayfix
