#include "server/pipeline/pipeline.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

#include "common/status.h"
#include "server/features/dense/working_image.h"
#include "server/features/sparse/sparse_sift.h"
#include "server/landmark/landmark_stage.h"
#include "server/pipeline/paper_recipe.h"
#include "server/pipeline/reasons.h"

namespace wayfix {
namespace {

FrameNeeds NeedsOf(const PipelineOptions& options) {
  if (options.mode == LandmarkMode::kOff) {
    return {.color = options.refresh, .range = false, .min_pixels = kWorkingPixels};
  }
  return {.color = options.refresh || options.mode == LandmarkMode::kLearn ||
                   options.landmarks.needs_color()};
}

// Without a belief to choose by, the likeliest pose must beat both chance and the next likeliest.
const PoseHypothesis* SolePose(const PoseFindings& poses) {
  const std::vector<PoseHypothesis>& found = poses.hypotheses;
  const double rival = found.size() > 1 ? std::max(0.0, found[1].log_odds) : 0;
  return !found.empty() && found[0].log_odds >= rival + VerifiedLogOdds() ? found.data() : nullptr;
}

// The stages, each given its share of one frame's context.
class Stages {
 public:
  Stages(const Perception& seen, const PipelineContext& context)
      : seen_(seen), context_(context), map_(context.map) {}

  PlaceContext ForPlace() const {
    return {map_, pose_belief(), context_.options, seen_.travel, seen_.map_probability};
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

  // Sparse features are not needed if there is no landmark in scope and no pose to find.
  bool NeedFeatures() const {
    if (context_.options.mode != LandmarkMode::kRecognize) {
      return context_.options.mode == LandmarkMode::kLearn;
    }
    if (seen_.frame.pinhole && map_.model && !map_.model->structure().empty()) return true;
    const absl::StatusOr<Scope> scope = ChooseScope(ForLandmarks(false), seen_.leading_places);
    return scope.ok() && scope->CountLandmarks() > 0;
  }

  absl::Status SeekPoses(const FrameIndex& index, std::span<const PointMatch> landmark_points,
                         Conclusion& conclusion) const {
    if (!seen_.frame.pinhole || seen_.features.size() == 0) return absl::OkStatus();
    PoseQuery query{.frame = seen_.frame,
                    .index = index,
                    .structure = seen_.place.index() > 0 ? &map_.model->structure() : nullptr,
                    .landmark_points = landmark_points,
                    .options = context_.options.pose,
                    .judge = std::bind_front(&EvidenceModel::JudgePose, context_.options.evidence),
                    .verified_log_odds = VerifiedLogOdds()};
    if (const auto* observation = std::get_if<PlaceObservation>(&seen_.place)) {
      query.likely_views = observation->likely_views;
      constexpr std::size_t kTriedViews = 4;  // Further views cost as much each, and seldom help.
      query.similar_views = std::span(observation->similar_views)
                                .first(std::min(kTriedViews, observation->similar_views.size()));
    }
    query.last = ExpectedPose();
    ASSIGN_OR_RETURN(conclusion.poses, FindPoses(query));
    // If verified poses lie in two places that look alike, odometry chooses between them.
    std::vector<PoseHypothesis>& found = conclusion.poses->hypotheses;
    const auto is_expected = [&](const PoseHypothesis& pose) {
      return pose.log_odds >= VerifiedLogOdds() && seen_.tracker->Expects(MapFromBase(pose));
    };
    if (seen_.predicted && std::ranges::any_of(found, is_expected))
      std::erase_if(found, std::not_fn(is_expected));
    return absl::OkStatus();
  }

  // Decides the status, the place and the pose together, so that they agree.
  void Judge(std::span<const LandmarkEvidence> landmarks, Conclusion& conclusion) const {
    FrameAnswer& answer = conclusion.answer;
    const PoseFindings* poses = conclusion.poses ? &*conclusion.poses : nullptr;
    const PoseHypothesis* pose = nullptr;
    if (const auto* observation = std::get_if<PlaceObservation>(&seen_.place)) {
      Located located = Locate(*observation, poses, landmarks, ForPlace());
      answer.place = std::move(located.answer);
      answer.shows_something_new = !observation->featureless && !observation->moment.repeats;
      pose = located.pose;
      conclusion.measurements = std::move(located.measurements);
      conclusion.memory.place = std::move(located.memory);
    } else {
      if (const auto* voted = std::get_if<PlaceAnswer>(&seen_.place)) {
        answer.place = *voted;
        answer.shows_something_new = voted->status != FrameStatus::kFeatureless;
      }
      pose = poses != nullptr ? SolePose(*poses) : nullptr;
      conclusion.memory.place = context_.memory.place;
    }

    answer.reason = WhyNoFix(answer.place, poses, map_, seen_.map_probability);
    if (!Track(pose, conclusion)) {
      pose = nullptr;
      if (answer.place.status == FrameStatus::kLocalized) {
        answer.place.status = FrameStatus::kAmbiguous;
        answer.reason = WhyContradicted(std::exchange(answer.place.place, {}), map_);
      }
    }
    if (pose != nullptr &&
        PositionSigma(pose->map_from_camera) <= context_.options.pose.max_sigma_m)
      answer.pose = *pose;
    if (answer.place.status != FrameStatus::kLocalized) return;
    answer.contradicts_pose_belief =
        seen_.pose_belief && RulesOut(*seen_.pose_belief, answer.place.place, *map_.topology);
    if (!answer.pose)
      answer.no_pose_reason = WhyNoPose(seen_.frame, answer.place, pose, map_, context_.options);
  }

  void RememberPose(Conclusion& conclusion) const {
    std::map<int, LastPose>& last_poses = conclusion.memory.last_poses = context_.memory.last_poses;
    if (const std::optional<PoseHypothesis>& pose = conclusion.answer.pose) {
      last_poses[seen_.frame.camera] = {.map_from_camera = pose->map_from_camera.pose,
                                        .depth_m = pose->depth_m};
    } else if (last_poses.contains(seen_.frame.camera)) {
      ++last_poses[seen_.frame.camera].frames_missed;
    }
  }

  absl::Status Learn(const FrameIndex& index, const LandmarkMatches& matches,
                     const Learner* learner, Conclusion& conclusion) const {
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
                     LearnLandmarks(ForLandmarks(learner != nullptr), index, matches, learning));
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
    if (const PoseBelief* sent = pose_belief(); sent != nullptr && !sent->places.empty() &&
                                                sent->places.front().weight >= kSureWeight &&
                                                sent->mean && HasViewLike(*sent->mean)) {
      return sent->places.front().place;
    }
    const auto elsewhere =
        std::ranges::adjacent_find(landmarks, std::not_equal_to{}, &LandmarkEvidence::place);
    const bool agree = std::ssize(landmarks) >= kEnoughLandmarks && elsewhere == landmarks.end();
    return agree ? landmarks.front().place : PlaceId{};
  }

 private:
  // Elsewhere, or facing another way, a frame would not match even if nothing had changed.
  bool HasViewLike(const Rigid3& map_from_camera) const {
    constexpr double kNearM = 1;
    constexpr double kNearRad = 0.5;
    const auto cost = [&](const PosedViews::Entry& view) {
      const Rigid3& pose = view.map_from_camera;
      const bool near = cv::norm(pose.translation - map_from_camera.translation) <= kNearM &&
                        AngleBetween(pose.rotation, map_from_camera.rotation) <= kNearRad;
      return near ? 0 : std::numeric_limits<double>::infinity();
    };
    return map_.place_finder->views().Cheapest(map_from_camera.translation, cost) != nullptr;
  }

  Rigid3 BaseFromCamera() const { return seen_.frame.base_from_camera.value_or(Rigid3{}); }
  UncertainPose MapFromBase(const PoseHypothesis& pose) const {
    return pose.map_from_camera * BaseFromCamera().Inverse();
  }

  std::optional<LastPose> ExpectedPose() const {
    const std::map<int, LastPose>& last_poses = context_.memory.last_poses;
    std::optional<LastPose> last;
    if (last_poses.contains(seen_.frame.camera)) last = last_poses.at(seen_.frame.camera);
    if (!seen_.predicted) return last;
    constexpr double kUsualDepthM = 3;
    return PredictedPose(seen_.predicted->map_from_base * BaseFromCamera(),
                         last ? last->depth_m : kUsualDepthM, context_.options.pose);
  }

  // Gives the tracker the frame's verified pose, if any. False if that is an outlier.
  bool Track(const PoseHypothesis* pose, Conclusion& conclusion) const {
    const TrackerOptions& options = context_.options.tracker;
    Tracker& tracker = conclusion.memory.tracker = seen_.tracker.value_or(context_.memory.tracker);
    if (!seen_.tracker) return true;
    const bool inlier = pose == nullptr || tracker.Absorb(MapFromBase(*pose), options);
    conclusion.answer.tracked = tracker.pose(options);
    conclusion.answer.interruption = tracker.TakeInterruption();
    return inlier;
  }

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
  if (sent.odom_from_base) {
    Tracker& tracker = seen.tracker.emplace(context.memory.tracker);
    if (const auto step =
            tracker.Advance(*sent.odom_from_base, sent.capture_time, context.options.tracker)) {
      seen.travel = step->path_m + step->turn_rad();
    }
    seen.predicted = tracker.pose(context.options.tracker);
  }
  seen.ignored_pose_belief = sent.pose_belief && context.map.model &&
                             context.map.model->solved_frame() &&
                             !std::holds_alternative<std::vector<NamedPlace>>(*sent.pose_belief);
  if (sent.pose_belief && !seen.ignored_pose_belief) {
    auto belief = Interpret(*sent.pose_belief, seen.frame.base_from_camera, context.map);
    RETURN_IF_ERROR(WithContext(belief.status(), "the pose belief"));
    seen.pose_belief = *std::move(belief);
  }
  context.finished(kDecodeStage);

  if (context.map.model && context.map.model->recipe() == Recipe::kPaper) {
    seen.leading_places =
        LeadingPlaces(seen.place.emplace<PlaceAnswer>(VoteOnPlace(seen.frame, context.map)));
  } else if (context.map.model) {
    auto observation = ObservePlace(seen.frame, context.memory.place, stages.ForPlace());
    seen.model_error = observation.status();
    if (observation.ok()) {
      seen.leading_places =
          seen.place.emplace<PlaceObservation>(*std::move(observation)).leading_places;
    }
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
  Conclusion conclusion{.model_error = perception.model_error};

  const FrameIndex index(perception.features, perception.frame.grey.size());
  LandmarkMatches matches;
  if (with_landmarks) {
    auto found =
        MatchLandmarks(stages.ForLandmarks(learner != nullptr), index, perception.leading_places);
    conclusion.landmark_error = found.status();
    if (found.ok()) matches = *std::move(found);
    context.finished(kLandmarksStage);
  }

  conclusion.model_error.Update(stages.SeekPoses(index, matches.points, conclusion));
  context.finished(kPoseStage);

  stages.Judge(matches.evidence, conclusion);
  if (perception.ignored_pose_belief) AddIgnoredPoseBelief(conclusion.answer.reason);
  stages.RememberPose(conclusion);
  conclusion.answer.witnessed_place = stages.Witness(conclusion.answer, matches.evidence);
  context.finished(kPlaceStage);

  if (with_landmarks && conclusion.landmark_error.ok()) {
    conclusion.landmark_error = stages.Learn(index, matches, learner, conclusion);
    context.finished(kLandmarksStage);
  }
  if (!conclusion.landmark_error.ok()) conclusion.memory.landmarks = context.memory.landmarks;
  if (context.options.independent) conclusion.memory = {};
  return conclusion;
}

}  // namespace wayfix
