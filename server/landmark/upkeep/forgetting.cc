#include <algorithm>
#include <span>

#include "server/landmark/affine.h"
#include "server/landmark/depth.h"
#include "server/landmark/upkeep/appearance.h"
#include "server/landmark/upkeep/upkeep.h"

namespace wayfix {
namespace {

// A pass records a miss or a move once it has watched one for this long.
constexpr double kProofS = 0.5;

// A named landmark is never forgotten, and gets the condition instead.
void ForgetOrMark(const Landmark& landmark, Landmark::Condition condition, Upkeep& upkeep) {
  using Reason = ForgottenLandmark::Reason;
  if (!landmark.named()) {
    upkeep.memory.encounters[landmark.id].forgotten = true;
    upkeep.draft.Retire(
        landmark, condition == Landmark::Condition::kMoved ? Reason::kMoved : Reason::kMissed);
  } else if (landmark.condition != condition) {
    upkeep.draft.Edit(landmark).condition = condition;
  }
}

// Whether nearly all of the inliers that are labelled with or against the scene have this label.
bool Moves(const Sighting& sighting, Motion label, const FrameMotion& motion) {
  int agree = 0;
  int judged = 0;
  for (const FeatureMatch& inlier : sighting.inliers) {
    const Motion each = motion.of_feature[inlier.frame];
    agree += each == label ? 1 : 0;
    judged += each == Motion::kWithScene || each == Motion::kAgainstScene ? 1 : 0;
  }
  return agree >= 4 && 5 * agree >= 4 * judged;
}

// Something large that passes close by can be mistaken for the scene. So a landmark from an earlier
// pass is judged to move only if another has stayed with the scene, and only where range rules out
// parallax.
bool IsSceneConfirmed(const Upkeep& upkeep) {
  return HasPoints(upkeep.context.frame) &&
         std::ranges::any_of(upkeep.sightings, [&](const Sighting& sighting) {
           return !upkeep.memory.AddedOnThisPass(sighting.landmark->id) &&
                  Moves(sighting, Motion::kWithScene, upkeep.matches.motion);
         });
}

// Whether the sighting is good enough to show a move. A weak match may be of a look-alike, and a
// landmark with a wide spread of depths, such as a view through a doorway, has no one position.
bool ProvesDisplacement(const Sighting& sighting) {
  constexpr std::size_t kMinInliers = 12;
  constexpr float kMaxDepthFactor = 1.4F;
  std::vector<float> depths;
  for (const cv::Vec3f& point : sighting.matched().points) {
    if (IsKnown(point)) depths.push_back(point[2]);
  }
  std::ranges::sort(depths);
  // A named landmark is taken to be one thing, since a user chose it.
  return sighting.inliers.size() >= kMinInliers &&
         (sighting.landmark->named() ||
          (!depths.empty() &&
           depths[depths.size() * 4 / 5] <= kMaxDepthFactor * depths[depths.size() / 5]));
}

void ObserveMove(const Landmark& landmark, Upkeep& upkeep) {
  Encounter& encounter = upkeep.memory.encounters[landmark.id];
  encounter.idle_s = 0;
  encounter.moved_s += upkeep.camera().watched_s;
  if (encounter.moved_s >= kProofS) ForgetOrMark(landmark, Landmark::Condition::kMoved, upkeep);
}

// Whether one of its appearances was taken from about here, in about this light.
bool ShouldMatch(const Absence& absence, const Frame& frame) {
  constexpr float kMaxScale = 1.4F;
  constexpr float kMaxStretch = 1.3F;
  constexpr float kMaxLightFactor = 2;
  const float brightness = BrightnessOf(absence.image_from_landmark, frame);
  return std::ranges::any_of(absence.landmark->looks->appearances, [&](const Appearance& each) {
    const Affine change = absence.image_from_landmark * each.image_from_landmark.inv();
    return ScaleOf(change) <= kMaxScale && ScaleOf(change) >= 1 / kMaxScale &&
           StretchOf(change) <= kMaxStretch && kMaxLightFactor * brightness >= each.brightness &&
           brightness < 245;
  });
}

// Whether the verified pose has inliers on two opposite sides of the box.
bool IsFlankedByInliers(const cv::Rect2f& box, std::span<const PointMatch> inliers) {
  constexpr int kMinOnEachSide = 3;
  int left = 0;
  int right = 0;
  int above = 0;
  int below = 0;
  for (const PointMatch& inlier : inliers) {
    const cv::Point2f& pixel = inlier.pixel;
    if (box.contains(pixel)) continue;
    if (pixel.y >= box.y && pixel.y < box.br().y) ++(pixel.x < box.x ? left : right);
    if (pixel.x >= box.x && pixel.x < box.br().x) ++(pixel.y < box.y ? above : below);
  }
  return std::max(std::min(left, right), std::min(above, below)) >= kMinOnEachSide;
}

// Whether the camera sees the spot where the landmark was, and not something before it.
bool IsUnobstructed(const Absence& absence, const Upkeep& upkeep) {
  const Frame& frame = upkeep.context.frame;
  const cv::Rect2f box = VisibleBoxOf(absence.image_from_landmark, frame.grey.size());
  if (HasPoints(frame) && absence.landmark->radius_m > 0) {
    constexpr double kMinDepthShare = 0.8;
    const double expected_m =
        absence.landmark->radius_m * frame.pinhole->fx / ScaleOf(absence.image_from_landmark);
    const std::optional<float> measured_m = MedianDepth(frame.depth_m, box);
    if (measured_m) return *measured_m >= kMinDepthShare * expected_m;
  }
  // What covers a lens is out of focus and reaches in from the edge. So the spot is in plain view
  // if it has detail of its own, or if the map is seen on both sides of it.
  const auto detail =
      std::ranges::count_if(upkeep.context.features.keypoints,
                            [&](const Keypoint& k) { return box.contains(k.position); });
  const auto seen_beyond = [&](float edge_px, float direction) {
    return std::ranges::any_of(upkeep.sightings, [&](const Sighting& sighting) {
      const cv::Rect2f other = BoxOf(sighting.image_from_landmark);
      return direction * (CenterOf(sighting.image_from_landmark).x - edge_px) > 0 &&
             other.y < box.br().y && other.br().y > box.y;
    });
  };
  return detail >= upkeep.options().min_features ||
         (seen_beyond(box.x, -1) && seen_beyond(box.br().x, 1)) ||
         IsFlankedByInliers(box, upkeep.learning.verified_points);
}

bool IsPlainlyMissing(const Absence& absence, const Upkeep& upkeep) {
  // Where blur or noise leaves its neighbours barely matched, a miss says nothing.
  constexpr int kMinNeighbourInliers = 15;
  const Frame& frame = upkeep.context.frame;
  return absence.neighbour_inliers >= kMinNeighbourInliers &&
         VisibleShare(absence.image_from_landmark, frame.grey.size()) >= 0.9F &&
         ShouldMatch(absence, frame) && IsUnobstructed(absence, upkeep);
}

// Whether a camera at rest has just added it and has never seen it again, as with a passer-by.
bool WasFleeting(const Absence& absence, const Upkeep& upkeep) {
  return absence.tracked && absence.landmark->sightings == 0 && !absence.landmark->named() &&
         upkeep.memory.AddedOnThisPass(absence.landmark->id) && upkeep.matches.motion.still;
}

// Whether a miss now belongs to the visit of the last one. A live frame, whose time agrees with the
// server's, shares a visit with other robots. The server's clock says nothing about when a
// recording was made, so a replay has only its own misses to compare with.
bool RepeatsLastMiss(const Landmark& landmark, const Upkeep& upkeep) {
  using Duration = std::chrono::duration<double>;
  const auto is_recent = [&](Timestamp time) {
    return std::chrono::abs(Duration(upkeep.learning.now) - Duration(time)).count() <
           upkeep.options().visit_gap_s;
  };
  const std::optional<Timestamp>& captured = upkeep.context.frame.capture_time;
  return upkeep.memory.missed_at_s.contains(landmark.id) ||
         (captured && is_recent(*captured) && is_recent(landmark.persistence.last_missed_time));
}

void RecordMiss(const Landmark& landmark, Upkeep& upkeep) {
  if (RepeatsLastMiss(landmark, upkeep)) return;
  upkeep.memory.missed_at_s[landmark.id] = upkeep.memory.clock_s;
  Persistence& persistence = upkeep.draft.Edit(landmark).persistence;
  persistence.Miss(upkeep.learning.now);
  constexpr double kRounding = 1e-6;
  const Persistence gone = Persistence::AfterMisses(upkeep.options().max_missed_passes);
  if (persistence.log_probability <= gone.log_probability + kRounding) {
    ForgetOrMark(landmark, Landmark::Condition::kMissing, upkeep);
  }
}

}  // namespace

void ObserveMoves(Upkeep& upkeep) {
  if (!upkeep.options().forget_movers) return;
  const FrameMotion& motion = upkeep.matches.motion;
  const bool scene_confirmed = IsSceneConfirmed(upkeep);
  for (const Sighting& sighting : upkeep.sightings) {
    // A named door may swing. What counts is whether it is found at its position.
    if (!sighting.landmark->named() && Moves(sighting, Motion::kAgainstScene, motion) &&
        (scene_confirmed || upkeep.memory.AddedOnThisPass(sighting.landmark->id))) {
      ObserveMove(*sighting.landmark, upkeep);
    } else if (Moves(sighting, Motion::kWithScene, motion)) {
      double& moved_s = upkeep.memory.encounters[sighting.landmark->id].moved_s;
      moved_s = std::max(0.0, moved_s - upkeep.camera().watched_s);
    }
  }
  for (const Sighting& sighting : upkeep.displaced) {
    if (ProvesDisplacement(sighting)) ObserveMove(*sighting.landmark, upkeep);
  }
  std::erase_if(upkeep.sightings, [&](const Sighting& sighting) {
    return upkeep.draft.IsRetired(sighting.landmark->id);
  });
}

void ObserveMisses(Upkeep& upkeep) {
  if (upkeep.options().max_missed_passes == 0) return;
  for (const Absence& absence : upkeep.absences) {
    const Landmark& landmark = *absence.landmark;
    Encounter& encounter = upkeep.memory.encounters[landmark.id];
    encounter.idle_s = 0;
    const bool fleeting = WasFleeting(absence, upkeep);
    if (encounter.missed || landmark.condition != Landmark::Condition::kPresent ||
        (!fleeting && (encounter.recorded || !IsPlainlyMissing(absence, upkeep)))) {
      continue;
    }
    encounter.missed_s += upkeep.camera().watched_s;
    encounter.missed = encounter.missed_s >= kProofS;
    if (!encounter.missed) continue;
    if (fleeting) {
      ForgetOrMark(landmark, Landmark::Condition::kMissing, upkeep);
    } else {
      RecordMiss(landmark, upkeep);
    }
  }
}

}  // namespace wayfix
