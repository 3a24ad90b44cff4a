#include "server/wire/results.h"

#include <algorithm>
#include <array>

#include "common/wire/convert.h"
#include "server/wire/text.h"

namespace wayfix {
namespace {

void AddCandidate(const OtherMap& found, const FrameResult& result, v1::Candidate& wire) {
  const auto& [name, map, candidate] = found;
  wire.set_map(name);
  wire.set_place(map->NameOf(candidate.place));
  wire.set_probability(candidate.probability);
  if (candidate.heading_offset_rad) wire.set_heading_offset_rad(*candidate.heading_offset_rad);
  const View* view = map->FindView(candidate.view);
  if (view == nullptr) return;
  wire.set_view(view->source);
  wire.set_view_id(view->id.value);
  if (view->map_from_camera) {
    *wire.mutable_view_map_from_base() = ToWire(*view->map_from_camera * result.camera_from_base);
  }
}

void AddPlaces(const FrameResult& result, v1::Result& wire) {
  const MapSnapshot& map = *result.map;
  const PlaceAnswer& answer = result.answer.place;
  if (answer.status == FrameStatus::kNoModel) return;
  wire.set_model_version(map.model->version());
  wire.set_solved_frame(map.model->solved_frame());
  wire.set_place(map.NameOf(answer.place));
  wire.set_off_map_probability(answer.off_map_probability);
  wire.set_possible_votes(answer.possible_votes);
  wire.set_contradicts_pose_belief(result.answer.contradicts_pose_belief);
  for (const Candidate& candidate : answer.candidates) {
    AddCandidate({result.map_name, result.map, candidate}, result, *wire.add_candidates());
  }
  for (OtherMap other : result.other_maps) {
    other.candidate.probability *= 1 - answer.off_map_probability;
    AddCandidate(other, result, *wire.add_candidates());
  }
  if (!result.other_maps.empty() && !answer.candidates.empty()) {
    // The first stays, since the result's other fields are of its map.
    auto& candidates = *wire.mutable_candidates();
    std::stable_sort(candidates.pointer_begin() + 1, candidates.pointer_end(),
                     [](const v1::Candidate* a, const v1::Candidate* b) {
                       return a->probability() > b->probability();
                     });
  }
  for (const auto& [place, votes] : answer.votes) {
    v1::PlaceVotes& entry = *wire.add_votes();
    entry.set_place(map.NameOf(place));
    entry.set_votes(votes);
  }
  for (const ViewId id : answer.similar_views) {
    const View* view = map.FindView(id);
    if (view == nullptr || map.topology->Find(view->place) == nullptr) continue;
    v1::SimilarView& similar = *wire.add_similar_views();
    similar.set_place(map.NameOf(view->place));
    similar.set_view(view->source);
    similar.set_view_id(id.value);
  }
}

v1::Box ToWire(const cv::Rect2f& box) {
  const cv::Rect whole(cv::Point(box.tl()), cv::Point(box.br()));
  v1::Box wire;
  wire.set_x(whole.x);
  wire.set_y(whole.y);
  wire.set_width(whole.width);
  wire.set_height(whole.height);
  return wire;
}

void AddLandmarks(const FrameResult& result, v1::Result& wire) {
  const FrameAnswer& answer = result.answer;
  wire.set_shards_searched(answer.shards_searched);
  wire.set_landmarks_searched(answer.landmarks_searched);
  for (std::size_t i = 0; i < answer.landmarks.size(); ++i) {
    const LandmarkReport& landmark = answer.landmarks[i];
    v1::LandmarkReport& report = *wire.add_landmarks();
    report.set_id(landmark.id.value);
    report.set_event(landmark.added ? report.EVENT_ADDED : report.EVENT_RECOGNIZED);
    report.set_place(result.map->NameOf(landmark.place));
    report.set_score(landmark.score);
    report.set_inliers(landmark.inliers);
    *report.mutable_box() = ToWire(result.sent_boxes[i]);
    *report.mutable_weights() = wayfix::ToWire(landmark.weights);
    if (landmark.position) *report.mutable_position() = wayfix::ToWire(*landmark.position);
    report.set_name(landmark.name);
    report.set_moved(landmark.moved);
    if (landmark.position_in_camera) {
      *report.mutable_position_in_base() =
          wayfix::ToWire(result.camera_from_base.Inverse() * *landmark.position_in_camera);
    }
  }
  for (const ForgottenLandmark& landmark : answer.forgotten) {
    using Wire = v1::ForgottenLandmark;
    constexpr std::array kReasons = {Wire::REASON_MISSED, Wire::REASON_MOVED,
                                     Wire::REASON_SHARD_FULL, Wire::REASON_MERGED};
    Wire& forgotten = *wire.add_forgotten();
    forgotten.set_id(landmark.id.value);
    forgotten.set_place(result.map->NameOf(landmark.place));
    forgotten.set_reason(kReasons[static_cast<int>(landmark.reason)]);
    forgotten.set_merged_into(landmark.merged_into.value);
  }
}

void AddPose(const PoseHypothesis& verified, const Rigid3& camera_from_base, v1::Result& wire) {
  const UncertainPose base = verified.map_from_camera * camera_from_base;
  *wire.mutable_pose() = wayfix::ToWire(base.pose);
  wire.mutable_pose_covariance()->Add(std::begin(base.covariance.val),
                                      std::end(base.covariance.val));
  wire.set_pose_inliers(verified.inliers);
}

void AddTracking(const FrameAnswer& answer, v1::Result& wire) {
  if (!answer.interruption.empty())
    wire.mutable_tracking()->set_interruption(std::string(answer.interruption));
  if (!answer.tracked) return;
  const auto& [pose, covariance] = answer.tracked->map_from_base;
  *wire.mutable_tracked_pose() = wayfix::ToWire(pose);
  wire.mutable_tracked_pose_covariance()->Add(std::begin(covariance.val), std::end(covariance.val));
  *wire.mutable_map_from_odom() = wayfix::ToWire(answer.tracked->map_from_odom);
  wire.mutable_tracking()->set_confirmed_m(answer.tracked->confirmed_m);
  wire.mutable_tracking()->set_confirmed_rad(answer.tracked->confirmed_rad);
}

void AddTiming(const FrameResult& result, v1::Timing& timing) {
  const auto ms = [](Seconds time) { return static_cast<float>(1000 * time.count()); };
  timing.set_queue_ms(ms(result.times[kQueueStage]));
  timing.set_decode_ms(ms(result.times[kDecodeStage]));
  timing.set_place_ms(ms(result.times[kPlaceStage]));
  timing.set_features_ms(ms(result.times[kFeaturesStage]));
  timing.set_landmarks_ms(ms(result.times[kLandmarksStage]));
  timing.set_pose_ms(ms(result.times[kPoseStage]));
  timing.set_commit_ms(ms(result.times[kCommitStage]));
  timing.set_total_ms(ms(result.total_time));
}

}  // namespace

v1::Result ToWire(const FrameResult& result) {
  v1::Result wire;
  const Ticket& ticket = result.ticket;
  wire.set_sequence(ticket.sequence);
  wire.set_source(ticket.source);
  wire.set_camera(ticket.camera);
  if (ticket.capture_time) *wire.mutable_capture_time() = ToWire(*ticket.capture_time);
  wire.set_map(result.map_name);
  wire.set_status(ToWire(result.status()));
  wire.set_reason(Shorten(result.reason.empty() ? result.answer.reason : result.reason));
  wire.set_no_pose_reason(result.answer.no_pose_reason);
  AddTiming(result, *wire.mutable_timing());
  if (!result.map) return wire;

  AddPlaces(result, wire);
  AddLandmarks(result, wire);
  AddTracking(result.answer, wire);
  if (result.answer.pose) AddPose(*result.answer.pose, result.camera_from_base, wire);
  if (result.learning) {
    v1::Learning& learning = *wire.mutable_learning();
    learning.set_outcome(result.learning->committed ? learning.OUTCOME_COMMITTED
                                                    : learning.OUTCOME_PAUSED);
    learning.set_reason(Shorten(result.learning->reason));
  }
  if (result.refreshing) {
    wire.mutable_refreshing()->set_views_offered(result.refreshing->views_offered);
    wire.mutable_refreshing()->set_reason(Shorten(result.refreshing->reason));
  }
  return wire;
}

v1::Status ToWire(FrameStatus status) {
  constexpr std::array kStatuses = {
      v1::STATUS_LOCALIZED, v1::STATUS_AMBIGUOUS, v1::STATUS_UNKNOWN_PLACE, v1::STATUS_FEATURELESS,
      v1::STATUS_NO_MODEL,  v1::STATUS_SKIPPED,   v1::STATUS_BAD_FRAME};
  return kStatuses[static_cast<int>(status)];
}

v1::Weights ToWire(const Weights& weights) {
  v1::Weights wire;
  wire.set_color(weights.color);
  wire.set_saliency(weights.saliency);
  wire.set_stereo(weights.stereo);
  return wire;
}

v1::OdometryNoise ToWire(const OdometryNoise& noise) {
  v1::OdometryNoise wire;
  wire.set_position_m(noise.position_m);
  wire.set_heading_rad(noise.heading_rad);
  wire.set_turn_rad(noise.turn_rad);
  wire.set_distance_bias(noise.distance_bias);
  wire.set_turn_bias(noise.turn_bias);
  wire.set_veer_rad_per_m(noise.veer_rad_per_m);
  return wire;
}

v1::Limits ToWire(const Limits& limits) {
  v1::Limits wire;
  wire.set_message_bytes(limits.message_bytes);
  wire.set_image_pixels(limits.image_pixels);
  wire.set_particles(limits.particles);
  wire.set_idle_seconds(limits.idle_seconds);
  return wire;
}

}  // namespace wayfix
