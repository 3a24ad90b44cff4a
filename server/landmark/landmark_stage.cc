#include "server/landmark/landmark_stage.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/status.h"
#include "server/landmark/affine.h"
#include "server/landmark/depth.h"
#include "server/landmark/upkeep/placing.h"

namespace wayfix {
namespace {

// A stream that has travelled this long without meeting a landmark makes a new pass by it.
constexpr double kPassGapS = 5;

// A landmark that this pass added got its place from the belief, so it cannot confirm the belief.
void CollectEvidence(const LandmarkContext& context, const Sighting& sighting,
                     LandmarkMatches& matches) {
  const Landmark& landmark = *sighting.landmark;
  if (context.memory.AddedOnThisPass(landmark.id) || landmark.place == kUnplaced ||
      landmark.condition == Landmark::Condition::kMoved) {
    return;
  }
  const bool still_exists = context.topology.Find(landmark.seen_from) != nullptr;
  matches.evidence.push_back({.place = still_exists ? landmark.seen_from : landmark.place,
                              .inliers = static_cast<int>(sighting.inliers.size())});
}

void CollectPoints(const LandmarkContext& context, const Sighting& sighting,
                   LandmarkMatches& matches) {
  if (sighting.landmark->condition == Landmark::Condition::kMoved) return;
  for (const FeatureMatch& inlier : sighting.inliers) {
    if (const auto point = MapPointOf(*sighting.landmark, sighting.matched(), inlier.stored)) {
      matches.points.push_back({context.features.keypoints[inlier.frame].position, *point});
    }
  }
}

// Where range gave a sighting no centre, takes one from the points of the verified pose.
void CenterByVerifiedPoints(Upkeep& upkeep) {
  const LandmarkContext& context = upkeep.context;
  if (upkeep.learning.verified_points.empty() || !context.frame.pinhole) return;
  for (Sighting& sighting : upkeep.sightings) {
    if (IsKnown(sighting.center)) continue;
    sighting.center =
        CenterOfSighting(sighting, upkeep.points, context.features, *context.frame.pinhole);
  }
}

// Returns the seconds by which the stream's clock has advanced. Its cameras share that clock.
double AdvanceClock(const Frame& frame, LandmarkMemory& memory) {
  // Frames without times, or whose times do not advance, are taken to come at 5 Hz.
  constexpr double kEvenStepS = 0.2;
  using Duration = std::chrono::duration<double>;
  CameraMemory& camera = memory.cameras[frame.camera];
  const std::optional<Timestamp> before = std::exchange(camera.capture_time, frame.capture_time);
  const bool timed = before && frame.capture_time && *frame.capture_time > *before;
  const double step_s =
      timed ? (Duration(*frame.capture_time) - Duration(*before)).count() : kEvenStepS;
  camera.clock_s = camera.frames == 0 ? memory.clock_s : camera.clock_s + step_s;
  camera.watched_s = std::min(step_s, kEvenStepS);
  const double advance_s = std::max(0.0, camera.clock_s - memory.clock_s);
  memory.clock_s += advance_s;
  return advance_s;
}

// The stream's memory once this frame has been matched.
LandmarkMemory Remember(const LandmarkContext& context, const FrameIndex& index,
                        const LandmarkMatches& matches) {
  // A lost landmark is carried along for a while, since blur and people pass quickly.
  constexpr double kMaxUnseenS = 1.7;
  const double visit_gap_s = context.options.upkeep.visit_gap_s;
  LandmarkMemory memory = context.memory;
  const double advance_s = AdvanceClock(context.frame, memory);
  CameraMemory& camera = memory.cameras[context.frame.camera];
  ++camera.frames;
  camera.previous = KeepFrame(context.frame, index, /*with_points=*/context.learning);
  const bool still = matches.motion.still;
  camera.still_s = still ? camera.still_s + camera.watched_s : 0;
  if (!still) camera.arrival = camera.previous;

  // A robot that stands still is on the same pass for as long as it keeps looking.
  if (advance_s >= visit_gap_s) memory.encounters.clear();
  if (!still) {
    for (auto& [id, encounter] : memory.encounters) encounter.idle_s += advance_s;
  }
  camera.tracks.clear();
  for (const Sighting& sighting : matches.search.sightings) {
    camera.tracks.push_back({sighting.landmark->id, sighting.image_from_landmark});
    memory.encounters[sighting.landmark->id].idle_s = 0;
  }
  for (const Absence& absence : matches.search.absences) {
    const double unseen_s = absence.unseen_s + camera.watched_s;
    if (absence.tracked && unseen_s <= kMaxUnseenS) {
      camera.tracks.push_back({absence.landmark->id, absence.image_from_landmark, unseen_s});
    }
    memory.encounters[absence.landmark->id].idle_s = 0;
  }
  std::erase_if(memory.encounters,
                [](const auto& entry) { return entry.second.idle_s > kPassGapS; });
  std::erase_if(memory.missed_at_s,
                [&](const auto& entry) { return memory.clock_s - entry.second >= visit_gap_s; });
  return memory;
}

// The point on the sighting's ray at its measured depth. Failing that, the depth comes from the
// verified pose, and last from the landmark's size in the picture.
std::optional<cv::Vec3d> PositionInCamera(const Sighting& sighting, bool moved,
                                          const Upkeep& upkeep) {
  if (IsKnown(sighting.center)) return sighting.center;
  const std::optional<Pinhole>& pinhole = upkeep.context.frame.pinhole;
  if (!pinhole) return std::nullopt;
  const Landmark& landmark = *sighting.landmark;
  const Affine& square = sighting.image_from_landmark;
  const std::optional<Rigid3>& pose = upkeep.learning.verified_map_from_camera;
  double depth_m = 0;
  if (!moved && pose && landmark.position &&
      AccountsFor(*pose, *landmark.position, sighting, *pinhole)) {
    depth_m = (pose->Inverse() * *landmark.position)[2];
  } else {
    // A slant shortens one direction, and the other gives the distance.
    const Affine change = square * landmark.looks->appearances.front().image_from_landmark.inv();
    depth_m = landmark.radius_m * pinhole->fx / (ScaleOf(square) * std::sqrt(StretchOf(change)));
  }
  if (!(depth_m > 0)) return std::nullopt;
  return pinhole->Lift(CenterOf(square), depth_m);
}

LandmarkReport ReportOf(const Landmark& landmark, const Affine& image_from_landmark,
                        const Frame& frame) {
  return {.id = landmark.id,
          .place = landmark.place,
          .box = VisibleBoxOf(image_from_landmark, frame.grey.size()),
          .weights = landmark.weights,
          .position = landmark.position,
          .name = landmark.name};
}

std::vector<LandmarkReport> Report(const Upkeep& upkeep) {
  const Frame& frame = upkeep.context.frame;
  std::vector<LandmarkReport> reports;
  const auto report_sighting = [&](const Sighting& sighting, bool moved) {
    LandmarkReport& report = reports.emplace_back(
        ReportOf(upkeep.draft.Latest(*sighting.landmark), sighting.image_from_landmark, frame));
    report.score = sighting.score;
    report.inliers = static_cast<int>(sighting.inliers.size());
    report.position_in_camera = PositionInCamera(sighting, moved, upkeep);
    report.moved = moved;
  };
  for (const Sighting& sighting : upkeep.sightings) report_sighting(sighting, false);
  for (const Sighting& sighting : upkeep.displaced) {
    if (sighting.landmark->named()) report_sighting(sighting, true);
  }
  for (const LandmarkChanges::Addition& addition : upkeep.draft.additions()) {
    const Appearance& first = addition.landmark.looks->appearances.front();
    LandmarkReport& report =
        reports.emplace_back(ReportOf(addition.landmark, first.image_from_landmark, frame));
    report.added = true;
    if (IsKnown(first.center)) report.position_in_camera = first.center;
  }
  return reports;
}

}  // namespace

absl::StatusOr<LandmarkMatches> MatchLandmarks(const LandmarkContext& context,
                                               const FrameIndex& index,
                                               std::span<const WeightedPlace> leading_places) {
  const LandmarkOptions& options = context.options;
  LandmarkMatches matches;
  ASSIGN_OR_RETURN(matches.scope, ChooseScope(context, leading_places));
  matches.shards_searched = static_cast<int>(matches.scope.shards.size());
  matches.landmarks_searched = matches.scope.CountLandmarks();
  if (matches.landmarks_searched == 0 && !context.learning) return matches;

  matches.motion = MeasureMotion(index, context.camera());
  if (context.learning) {
    JudgeFeatures(context.frame, context.features, context.camera(), matches.motion);
  }
  if (options.matching.top_down) {
    matches.search = SearchTopDown(context, matches.scope, index, matches.motion);
  } else {
    matches.attention = Attend(context);
    matches.search = SearchBottomUp(context, matches.scope, index, matches.attention->regions);
  }

  std::vector<Sighting>& sightings = matches.search.sightings;
  CheckRange(context.frame, context.features, sightings);
  if (options.upkeep.forget_movers) matches.displaced = TakeDisplaced(sightings);
  for (const Sighting& sighting : sightings) CollectEvidence(context, sighting, matches);
  if (options.upkeep.merge) matches.duplicates = TakeDuplicates(matches.scope, sightings);
  for (const Sighting& sighting : sightings) CollectPoints(context, sighting, matches);
  return matches;
}

absl::StatusOr<LandmarkOutcome> LearnLandmarks(const LandmarkContext& context,
                                               const FrameIndex& index,
                                               const LandmarkMatches& matches,
                                               const LearningContext& learning) {
  Upkeep upkeep{
      .context = context,
      .index = index,
      .learning = learning,
      .matches = matches,
      .whereabouts = context.learning ? FindWhereabouts(context, learning, matches) : Whereabouts{},
      .points =
          FramePoints(context.frame, learning.verified_map_from_camera, learning.verified_points),
      .sightings = matches.search.sightings,
      .displaced = matches.displaced,
      .absences = matches.search.absences,
      .attention = matches.attention,
      .memory = Remember(context, index, matches)};
  SeekNamedByPose(upkeep);
  CenterByVerifiedPoints(upkeep);
  ReviewNamed(upkeep);
  if (context.learning) {
    const bool certain = upkeep.whereabouts.certain();
    if (certain) ObserveMoves(upkeep);
    if (certain) ObserveMisses(upkeep);
    RecordSightings(upkeep);
    if (certain) MergeDuplicates(upkeep);
    if (certain) AddLandmarks(upkeep);
    LinkNeighbours(upkeep);
  }
  if (const double wanted = context.options.attention.wanted_winners;
      wanted > 0 && upkeep.attention) {
    upkeep.memory.cameras[context.frame.camera].stop.Observe(upkeep.attention->winners, wanted);
  }
  return LandmarkOutcome{.reports = Report(upkeep),
                         .forgotten = upkeep.draft.forgotten(),
                         .changes = std::move(upkeep.draft).Finish(),
                         .memory = std::move(upkeep.memory),
                         .not_adding = upkeep.whereabouts.doubt};
}

}  // namespace wayfix
