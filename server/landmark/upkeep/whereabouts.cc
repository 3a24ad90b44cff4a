#include "server/landmark/upkeep/whereabouts.h"

#include <algorithm>

#include "server/landmark/affine.h"

namespace wayfix {
namespace {

constexpr std::string_view kContradiction = "the camera contradicts the pose belief";

// The pose belief's mean, if its samples agree on where the things in a room are.
std::optional<Rigid3> PreciseMean(const PoseBelief* belief) {
  constexpr double kMaxSpreadM = 0.3;
  if (belief == nullptr || !belief->mean) return std::nullopt;
  const cv::Vec3d ahead(0, 0, 2);
  double squares = 0;
  for (const Rigid3& sample : belief->samples) {
    squares += cv::norm(sample * ahead - *belief->mean * ahead, cv::NORM_L2SQR);
  }
  if (squares > kMaxSpreadM * kMaxSpreadM * belief->samples.size()) return std::nullopt;
  return belief->mean;
}

// Whether most of the verified pose's inliers are points of the structure, and not of landmarks.
bool RestsOnViews(std::span<const PointMatch> verified, std::span<const PointMatch> of_landmarks) {
  constexpr double kSamePointM = 1e-3;
  const auto of_views = std::ranges::count_if(verified, [&](const PointMatch& inlier) {
    return std::ranges::none_of(of_landmarks, [&](const PointMatch& match) {
      return match.pixel == inlier.pixel && cv::norm(match.point - inlier.point) < kSamePointM;
    });
  });
  return 2 * of_views > std::ssize(verified);
}

// Whether most of the landmarks in sight lie elsewhere than this pose says. One alone may have been
// moved or be a look-alike, and those that the same pose has just added prove nothing.
bool LandmarksContradict(const Rigid3& map_from_camera, const LandmarkContext& context,
                         std::span<const Sighting> sightings) {
  if (!context.frame.pinhole) return false;
  int agree = 0;
  int disagree = 0;
  for (const Sighting& sighting : sightings) {
    const Landmark& landmark = *sighting.landmark;
    if (!landmark.position || context.memory.AddedOnThisPass(landmark.id)) continue;
    ++(AccountsFor(map_from_camera, *landmark.position, sighting, *context.frame.pinhole)
           ? agree
           : disagree);
  }
  return disagree >= 2 && disagree > agree;
}

// A pose that landmarks verified is only as good as the robot that placed the best matched of them.
std::optional<Surveyor> InheritedSurveyor(std::span<const Sighting> sightings) {
  const Sighting* best = nullptr;
  for (const Sighting& sighting : sightings) {
    if (sighting.landmark->surveyor &&
        (best == nullptr || sighting.inliers.size() > best->inliers.size())) {
      best = &sighting;
    }
  }
  if (best == nullptr) return std::nullopt;
  return best->landmark->surveyor;
}

// Finds the place, and leaves the standpoint to the caller. `has_precise_pose` says whether the
// pose belief has a precise mean.
Whereabouts FindPlace(const LandmarkContext& context, const PlaceAnswer& answer,
                      bool has_precise_pose) {
  if (context.topology.places.empty()) return {};
  const PoseBelief* belief = context.pose_belief;
  const bool localized = answer.status == FrameStatus::kLocalized;
  if (belief != nullptr && !belief->places.empty()) {
    if (localized && RulesOut(*belief, answer.place, context.topology)) {
      return {.doubt = kContradiction};
    }
    const PlaceId believed = belief->places.front().place;
    const bool picture_disagrees =
        answer.status == FrameStatus::kUnknownPlace || answer.status == FrameStatus::kFeatureless;
    if (!picture_disagrees &&
        (has_precise_pose || belief->WeightOf(believed) >= kConfidentWeight)) {
      return {.place = believed};
    }
  }
  if (localized) return {.place = answer.place};
  return {.doubt = "the place is uncertain"};
}

}  // namespace

Whereabouts FindWhereabouts(const LandmarkContext& context, const LearningContext& learning,
                            const LandmarkMatches& matches) {
  constexpr double kMaxDisagreementM = 1;
  const std::optional<Rigid3> sent = PreciseMean(context.pose_belief);
  const std::optional<Rigid3>& verified = learning.verified_map_from_camera;
  if (sent && verified && cv::norm(sent->translation - verified->translation) > kMaxDisagreementM) {
    return {.doubt = kContradiction};
  }
  Whereabouts whereabouts = FindPlace(context, learning.place, sent.has_value());
  if (!whereabouts.certain() || (!sent && !verified)) return whereabouts;

  // Views come first. The robot's own pose comes before one from landmarks, since landmarks that
  // are placed from one another drift as odometry does.
  Standpoint standpoint;
  const std::vector<Sighting>& sightings = matches.search.sightings;
  const Surveyor robot{std::string(learning.robot), learning.now};
  if (verified && RestsOnViews(learning.verified_points, matches.points)) {
    standpoint = {.map_from_camera = *verified};
  } else if (sent) {
    if (LandmarksContradict(*sent, context, sightings)) return {.doubt = kContradiction};
    standpoint = {.map_from_camera = *sent, .surveyor = robot};
  } else {
    standpoint = {.map_from_camera = *verified,
                  .surveyor = InheritedSurveyor(sightings).value_or(robot)};
  }
  standpoint.view = context.place_finder.views().MostLike(standpoint.map_from_camera);
  whereabouts.standpoint = std::move(standpoint);
  return whereabouts;
}

bool AccountsFor(const Rigid3& map_from_camera, const cv::Vec3d& position, const Sighting& sighting,
                 const Pinhole& pinhole) {
  // The first term allows for a particle filter's error at two sightings. The second allows for the
  // errors of its heading and of a stereo camera, which grow with the distance.
  constexpr double kToleranceM = 0.3;
  constexpr double kTolerancePerM = 0.15;
  // A slant makes a landmark look farther away than it is.
  constexpr double kLeastShareOfDepthBySize = 0.7;
  const cv::Vec3d expected = map_from_camera.Inverse() * position;
  double depth_m = std::max(0.0, expected[2]);
  if (IsKnown(sighting.center)) {
    depth_m = sighting.center[2];
  } else if (sighting.landmark->radius_m > 0) {
    const double by_size_m =
        sighting.landmark->radius_m * pinhole.fx / ScaleOf(sighting.image_from_landmark);
    depth_m = std::clamp(depth_m, kLeastShareOfDepthBySize * by_size_m, by_size_m);
  }
  const cv::Vec3d seen = pinhole.Lift(CenterOf(sighting.image_from_landmark), depth_m);
  return cv::norm(seen - expected) <= kToleranceM + kTolerancePerM * cv::norm(seen);
}

}  // namespace wayfix
