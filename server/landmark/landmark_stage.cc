#include "server/landmark/landmark_stage.h"

#include <utility>

#include "common/status.h"
#include "server/landmark/affine.h"
#include "server/landmark/depth.h"
#include "server/landmark/upkeep/placing.h"

namespace wayfix {
namespace {

// A landmark that this pass added was filed where the belief said, so it cannot confirm the belief.
void CollectEvidence(const LandmarkContext& context, const Sighting& sighting,
                     LandmarkMatches& matches) {
  const Landmark& landmark = *sighting.landmark;
  if (context.memory.AddedOnThisPass(landmark.id) || landmark.place == kUnplaced) return;
  const bool still_exists = context.topology.Find(landmark.seen_from) != nullptr;
  matches.evidence.push_back({.place = still_exists ? landmark.seen_from : landmark.place,
                              .inliers = static_cast<int>(sighting.inliers.size())});
}

void CollectPoints(const LandmarkContext& context, const Sighting& sighting,
                   LandmarkMatches& matches) {
  for (const FeatureMatch& inlier : sighting.inliers) {
    if (const auto point = MapPointOf(*sighting.landmark, sighting.matched(), inlier.stored)) {
      matches.points.push_back({context.features.keypoints[inlier.frame].position, *point});
    }
  }
}

// Gives a centre to the sightings that range gave none.
void CenterByVerifiedPoints(Upkeep& upkeep) {
  const LandmarkContext& context = upkeep.context;
  if (upkeep.learning.verified_points.empty() || !context.frame.pinhole) return;
  for (Sighting& sighting : upkeep.sightings) {
    if (IsKnown(sighting.center)) continue;
    sighting.center =
        CenterOfSighting(sighting, upkeep.points, context.features, *context.frame.pinhole);
  }
}

// The stream's memory once this frame has been matched.
LandmarkMemory Remember(const LandmarkContext& context, const LandmarkMatches& matches) {
  // A lost landmark is carried along for a while, since blur and people pass quickly.
  constexpr int kMaxUnseenFrames = 8;
  LandmarkMemory memory = context.memory;
  CameraMemory& camera = memory.cameras[context.frame.camera];
  ++camera.frames;
  camera.previous = KeepFrame(context.frame, context.features);
  camera.still_frames = matches.motion.still_frames;
  if (camera.still_frames == 0) camera.arrival = camera.previous;

  // A robot that stands still is on the same pass for as long as it stands.
  if (camera.still_frames == 0) {
    const auto gap = context.options.upkeep.pass_gap_frames * std::ssize(memory.cameras);
    for (auto& [id, encounter] : memory.encounters) ++encounter.idle_frames;
    std::erase_if(memory.encounters,
                  [gap](const auto& entry) { return entry.second.idle_frames > gap; });
  }
  camera.tracks.clear();
  for (const Sighting& sighting : matches.search.sightings) {
    camera.tracks.push_back({sighting.landmark->id, sighting.image_from_landmark});
    memory.encounters[sighting.landmark->id].idle_frames = 0;
  }
  for (const Absence& absence : matches.search.absences) {
    if (absence.tracked && absence.unseen_frames <= kMaxUnseenFrames) {
      camera.tracks.push_back(
          {absence.landmark->id, absence.image_from_landmark, absence.unseen_frames});
    }
    memory.encounters[absence.landmark->id].idle_frames = 0;
  }
  return memory;
}

LandmarkReport ReportOf(const Landmark& landmark, const Affine& image_from_landmark,
                        const Frame& frame) {
  return {.id = landmark.id,
          .place = landmark.place,
          .box = VisibleBoxOf(image_from_landmark, frame.grey.size()),
          .weights = landmark.weights,
          .position = landmark.position};
}

std::vector<LandmarkReport> Report(const Upkeep& upkeep) {
  const Frame& frame = upkeep.context.frame;
  std::vector<LandmarkReport> reports;
  for (const Sighting& sighting : upkeep.sightings) {
    LandmarkReport& report = reports.emplace_back(
        ReportOf(upkeep.draft.Latest(*sighting.landmark), sighting.image_from_landmark, frame));
    report.score = sighting.score;
    report.inliers = static_cast<int>(sighting.inliers.size());
  }
  for (const LandmarkChanges::Addition& addition : upkeep.draft.additions()) {
    const Landmark& landmark = addition.landmark;
    const Affine& where = landmark.looks->appearances.front().image_from_landmark;
    reports.emplace_back(ReportOf(landmark, where, frame)).added = true;
  }
  return reports;
}

}  // namespace

absl::StatusOr<LandmarkMatches> MatchLandmarks(const LandmarkContext& context,
                                               std::span<const WeightedPlace> leading_places) {
  const LandmarkOptions& options = context.options;
  LandmarkMatches matches;
  ASSIGN_OR_RETURN(matches.scope, ChooseScope(context, leading_places));
  matches.shards_searched = static_cast<int>(matches.scope.shards.size());
  matches.landmarks_searched = matches.scope.CountLandmarks();
  if (matches.landmarks_searched == 0 && !context.learning) return matches;

  const FrameIndex index(context.features, context.frame.grey.size());
  matches.motion = MeasureMotion(context.frame, index, context.camera());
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
                                               const LandmarkMatches& matches,
                                               const LearningContext& learning) {
  Upkeep upkeep{
      .context = context,
      .learning = learning,
      .matches = matches,
      .whereabouts = context.learning ? FindWhereabouts(context, learning, matches) : Whereabouts{},
      .points =
          FramePoints(context.frame, learning.verified_map_from_camera, learning.verified_points),
      .sightings = matches.search.sightings,
      .attention = matches.attention,
      .memory = Remember(context, matches)};
  if (context.learning) {
    const bool certain = upkeep.whereabouts.certain();
    CenterByVerifiedPoints(upkeep);
    if (certain) ForgetMovers(upkeep);
    if (certain) ForgetMissing(upkeep);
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
