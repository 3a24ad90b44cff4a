#include "server/pipeline/pipeline.h"

#include <algorithm>
#include <utility>

#include "common/status.h"
#include "server/features/sparse/sparse_sift.h"
#include "server/landmark/landmark_stage.h"
#include "server/pipeline/reasons.h"
#include "server/pose/pose_weights.h"

namespace wayfix {
namespace {

FrameNeeds NeedsOf(const PipelineOptions& options) {
  if (options.mode == LandmarkMode::kOff) return PlaceNeeds();
  return {.color = options.mode == LandmarkMode::kLearn || options.landmarks.needs_color()};
}

// The stages, each given its share of one frame's context.
class Stages {
 public:
  Stages(const Perception& seen, const PipelineContext& context)
      : seen_(seen), context_(context), map_(context.map) {}

  PlaceContext ForPlace() const {
    return {.model = *map_.model,
            .topology = *map_.topology,
            .last_belief = context_.memory.belief,
            .pose_belief = pose_belief(),
            .options = context_.options.place};
  }

  LandmarkContext ForLandmarks(bool learning) const {
    return {.frame = seen_.frame,
            .features = seen_.features,
            .topology = *map_.topology,
            .place_finder = *map_.place_finder,
            .shards = context_.shards,
            .pose_belief = pose_belief(),
            .memory = context_.memory.landmarks,
            .options = context_.options.landmarks,
            .learning = learning};
  }

  std::span<const WeightedPlace> leading_places() const {
    if (!seen_.place) return {};
    return seen_.place->leading_places;
  }

  // Recognition with nothing in scope and no pose to find would throw the features away.
  bool NeedFeatures() const {
    if (context_.options.mode != LandmarkMode::kRecognize) {
      return context_.options.mode == LandmarkMode::kLearn;
    }
    if (seen_.frame.pinhole && map_.model && !map_.model->structure().empty()) return true;
    const absl::StatusOr<Scope> scope = ChooseScope(ForLandmarks(false), leading_places());
    return scope.ok() && scope->CountLandmarks() > 0;
  }

  void FindPlace(std::span<const LandmarkEvidence> landmarks, Conclusion& conclusion) const {
    if (!seen_.place) {
      conclusion.memory.belief = context_.memory.belief;
      return;
    }
    Located located = Locate(*seen_.place, landmarks, ForPlace());
    FrameAnswer& answer = conclusion.answer;
    answer.place = std::move(located.answer);
    answer.shows_something_new = !seen_.place->featureless && !located.belief.saw_a_repeat();
    answer.contradicts_pose_belief =
        answer.place.place && seen_.pose_belief &&
        RulesOut(*seen_.pose_belief, answer.place.place, *map_.topology);
    conclusion.memory.belief = std::move(located.belief);
  }

  absl::Status FindPose(std::span<const PointMatch> landmark_points, Conclusion& conclusion) const {
    if (!seen_.frame.pinhole || seen_.features.size() == 0) return absl::OkStatus();
    constexpr double kLikely = 0.02;
    constexpr double kVerifiedLogOdds = 2;
    const PlaceAnswer& place = conclusion.answer.place;
    std::vector<ViewId> likely_views;
    for (const Candidate& candidate : place.candidates) {
      if (candidate.probability >= kLikely) likely_views.push_back(candidate.view);
    }
    std::optional<LastPose>& last = conclusion.memory.last_poses[seen_.frame.camera];
    ASSIGN_OR_RETURN(const PoseFindings findings,
                     FindPoses({.frame = seen_.frame,
                                .features = seen_.features,
                                .structure = seen_.place ? &map_.model->structure() : nullptr,
                                .likely_views = likely_views,
                                .similar_views = place.similar_views,
                                .landmark_points = landmark_points,
                                .last = last,
                                .options = context_.options.pose,
                                .judge = PoseLogOdds,
                                .verified_log_odds = kVerifiedLogOdds}));
    // The likeliest must beat both chance and the next likeliest.
    const std::vector<PoseHypothesis>& poses = findings.hypotheses;
    const double rival = poses.size() > 1 ? std::max(0.0, poses[1].log_odds) : 0;
    if (!poses.empty() && poses[0].log_odds >= rival + kVerifiedLogOdds &&
        PositionSigma(poses[0].map_from_camera) <= context_.options.pose.max_sigma_m) {
      conclusion.answer.pose = poses[0];
      last = {poses[0].map_from_camera.pose, poses[0].depth_m};
    } else if (last) {
      ++last->frames_missed;
    }
    return absl::OkStatus();
  }

  absl::Status Learn(const LandmarkMatches& matches, const Learner* learner,
                     Conclusion& conclusion) const {
    FrameAnswer& answer = conclusion.answer;
    const Learner given = learner != nullptr ? *learner : Learner{};
    LearningContext learning{
        .place = answer.place,
        .robot = given.robot,
        .now = given.now,
        .shard_capacity = given.shard_capacity,
        .new_id = [next = given.first_free_id.value]() mutable { return LandmarkId{next++}; }};
    if (answer.pose) {
      learning.verified_map_from_camera = answer.pose->map_from_camera.pose;
      learning.verified_points = answer.pose->points;
    }
    ASSIGN_OR_RETURN(LandmarkOutcome outcome,
                     LearnLandmarks(ForLandmarks(learner != nullptr), matches, learning));
    answer.shards_searched = matches.shards_searched;
    answer.landmarks_searched = matches.landmarks_searched;
    answer.landmarks = std::move(outcome.reports);
    answer.forgotten = std::move(outcome.forgotten);
    answer.not_adding = outcome.not_adding;
    conclusion.changes = std::move(outcome.changes);
    conclusion.memory.landmarks = std::move(outcome.memory);
    return absl::OkStatus();
  }

  PlaceId Witness(const FrameAnswer& answer, std::span<const LandmarkEvidence> landmarks) const {
    constexpr double kSureWeight = 0.9;
    constexpr std::ptrdiff_t kEnoughLandmarks = 2;
    if (answer.pose) {
      return map_.place_finder->PlaceAt(answer.pose->map_from_camera.pose.translation);
    }
    if (const PoseBelief* sent = pose_belief();
        sent != nullptr && !sent->places.empty() && sent->places.front().weight >= kSureWeight) {
      return sent->places.front().place;
    }
    const auto elsewhere =
        std::ranges::adjacent_find(landmarks, std::not_equal_to{}, &LandmarkEvidence::place);
    const bool agree = std::ssize(landmarks) >= kEnoughLandmarks && elsewhere == landmarks.end();
    return agree ? landmarks.front().place : PlaceId{};
  }

 private:
  const PoseBelief* pose_belief() const {
    return seen_.pose_belief ? &*seen_.pose_belief : nullptr;
  }

  const Perception& seen_;
  const PipelineContext& context_;
  const MapSnapshot& map_;
};

}  // namespace

absl::StatusOr<Perception> Perceive(const SentFrame& sent, FrameDecoder& decoder,
                                    const PipelineContext& context) {
  Perception seen;
  const Stages stages(seen, context);

  ASSIGN_OR_RETURN(seen.frame, decoder.Decode(sent.data, NeedsOf(context.options)));
  seen.frame.camera = sent.camera;
  seen.frame.capture_time = sent.capture_time;
  if (sent.pose_belief) {
    auto belief = Interpret(*sent.pose_belief, seen.frame.base_from_camera, context.map);
    RETURN_IF_ERROR(WithContext(belief.status(), "the pose belief"));
    seen.pose_belief = *std::move(belief);
  }
  context.finished(kDecodeStage);

  if (context.map.model) {
    absl::StatusOr<PlaceEvidence> evidence = ObservePlace(seen.frame, stages.ForPlace());
    seen.model_error = evidence.status();
    if (evidence.ok()) seen.place = *std::move(evidence);
  }
  context.finished(kPlaceStage);

  if (stages.NeedFeatures()) seen.features = ExtractSparseSift(seen.frame.grey);
  context.finished(kFeaturesStage);
  return seen;
}

Conclusion Conclude(const Perception& perception, const Learner* learner,
                    const PipelineContext& context) {
  const Stages stages(perception, context);
  const bool with_landmarks = context.options.mode != LandmarkMode::kOff;
  Conclusion conclusion{.memory = {.last_poses = context.memory.last_poses},
                        .model_error = perception.model_error};

  LandmarkMatches matches;
  if (with_landmarks) {
    auto found = MatchLandmarks(stages.ForLandmarks(learner != nullptr), stages.leading_places());
    conclusion.landmark_error = found.status();
    if (found.ok()) matches = *std::move(found);
    context.finished(kLandmarksStage);
  }

  stages.FindPlace(matches.evidence, conclusion);
  context.finished(kPlaceStage);

  conclusion.model_error.Update(stages.FindPose(matches.points, conclusion));
  FrameAnswer& answer = conclusion.answer;
  answer.witnessed_place = stages.Witness(answer, matches.evidence);
  answer.reason = WhyNoFix(answer.place, context.map);
  if (answer.place.status == FrameStatus::kLocalized && !answer.pose) {
    answer.no_pose_reason = WhyNoPose(perception.frame, answer.place, context.map, context.options);
  }
  context.finished(kPoseStage);

  if (with_landmarks && conclusion.landmark_error.ok()) {
    conclusion.landmark_error = stages.Learn(matches, learner, conclusion);
    context.finished(kLandmarksStage);
  }
  if (!conclusion.landmark_error.ok()) conclusion.memory.landmarks = context.memory.landmarks;
  if (context.options.independent) conclusion.memory = {};
  return conclusion;
}

}  // namespace wayfix
