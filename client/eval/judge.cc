#include "client/eval/judge.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <opencv2/imgproc.hpp>

#include "common/median.h"
#include "common/status.h"
#include "common/wire/convert.h"

namespace wayfix::client {
namespace {

// Beyond this many radii from every view, a frame is off the map; a step this long is a jump.
constexpr double kFarRadii = 3;
// An answer faces the wrong way beyond the first angle. One that gives only a view, and no turn
// from it, is allowed the second: further than that, the two pictures could share nothing.
constexpr double kWrongWayDeg = 45;
constexpr double kWrongWayOfViewDeg = 90;

double DefaultRadius(std::vector<double> steps_m) {
  if (steps_m.empty()) return 1;
  return std::max(1.0, 2 * Median(std::move(steps_m)));
}

double Degrees(double radians) { return radians * 180 / std::numbers::pi; }

PoseError Measure(const Rigid3& truth, const Rigid3& pose) {
  return {.distance_m = cv::norm(pose.translation - truth.translation),
          .angle_deg = Degrees(AngleBetween(pose.rotation, truth.rotation))};
}

void MeasurePoses(const Rigid3& truth, const v1::Result& result, Trial& trial) {
  trial.has_true_pose = true;
  trial.true_position = truth.translation;
  if (const auto pose = FromWire(result.pose()); result.has_pose() && pose.ok()) {
    trial.pose_error = Measure(truth, *pose);
    trial.claimed_position = pose->translation;
  }
  if (const auto pose = FromWire(result.tracked_pose()); result.has_tracked_pose() && pose.ok()) {
    trial.tracked_error = Measure(truth, *pose);
    trial.tracked_position = pose->translation;
  }
  if (const auto& covariance = result.tracked_pose_covariance(); covariance.size() == 36) {
    trial.tracked_sigma_m = std::sqrt(covariance[0] + covariance[7] + covariance[14]);
  }
}

// The half of a trial that needs no truth.
Trial Transcribe(const v1::Result& result) {
  Trial trial{.source = result.source(),
              .status = StatusInWords(result.status()),
              .reason = result.reason(),
              .localized = result.status() == v1::STATUS_LOCALIZED};
  if (!result.candidates().empty()) {
    trial.best_place = result.candidates(0).place();
    trial.best_view = result.candidates(0).view();
    trial.probability = result.candidates(0).probability();
  }
  if (!result.votes().empty()) {
    trial.vote_leader = result.votes(0).place();
    trial.unanimous = result.votes(0).votes() == result.possible_votes();
  }
  return trial;
}

}  // namespace

absl::StatusOr<Judge> Judge::Create(const v1::Topology& topology,
                                    const std::vector<v1::View>& views, JudgeOptions options) {
  Judge judge(std::move(options));
  std::map<std::uint64_t, std::map<std::uint32_t, KnownView*>> passes;
  for (const v1::View& view : views) {
    KnownView& known = judge.views_[view.id()] = {.place = view.place()};
    passes[view.pass_id()][view.index()] = &known;
    judge.mapped_places_.insert(view.place());
    if (!view.has_map_from_camera()) continue;
    ASSIGN_OR_RETURN(const Rigid3 pose, FromWire(view.map_from_camera()));
    known.pose = pose;
    judge.has_poses_ = judge.options_.use_poses;
  }
  std::vector<double> steps_m;
  for (const auto& [id, pass] : passes) {
    const KnownView* previous = nullptr;
    for (const auto& [index, view] : pass) {
      if (previous != nullptr && previous->pose && view->pose) {
        steps_m.push_back(cv::norm(view->pose->translation - previous->pose->translation));
      }
      previous = view;
      if (id == passes.begin()->first) judge.first_pass_[index] = view->place;
      if (!judge.options_.same_route && !judge.options_.route.contains(view->place)) continue;
      view->route_index = index;
      view->route_length = pass.rbegin()->first + 1;
    }
  }
  judge.radius_m_ = judge.options_.radius_m.value_or(DefaultRadius(std::move(steps_m)));
  for (const v1::Place& place : topology.places()) {
    for (const v1::Point2& corner : place.outline()) {
      judge.outlines_[place.name()].emplace_back(corner.x(), corner.y());
    }
  }
  return judge;
}

bool Judge::AdaptLabels(Recording& recording) const {
  std::vector<RecordedFrame>& frames = recording.frames;
  if (options_.same_route && !first_pass_.empty()) {
    const std::size_t length = first_pass_.rbegin()->first + std::size_t{1};
    for (std::size_t i = 0; i < frames.size(); ++i) {
      frames[i].place = first_pass_.lower_bound(i * length / frames.size())->second;
    }
    return false;
  }
  const auto any_frame = [&](auto test) { return std::ranges::any_of(frames, test); };
  if (!any_frame([](const RecordedFrame& frame) { return !frame.place.empty(); }) ||
      any_frame([&](const RecordedFrame& frame) { return mapped_places_.contains(frame.place); })) {
    return false;
  }
  // Otherwise the labels stand, and say that the whole recording is off the map.
  const bool automatic = std::ranges::all_of(
      mapped_places_, [](const std::string& place) { return place.starts_with("place-"); });
  if (!automatic && !any_frame([&](const RecordedFrame& frame) { return GoesByPose(frame); })) {
    return false;
  }
  for (RecordedFrame& frame : frames) frame.place.clear();
  return true;
}

Trial Judge::Score(const Recording& recording, std::size_t index, const v1::Result& result) const {
  const RecordedFrame& frame = recording.frames[index];
  Trial trial = Transcribe(result);
  const auto [truth, place] = Locate(frame);
  trial.truth = truth;
  trial.true_place = place;
  if (GoesByPose(frame)) {
    if (!result.candidates().empty()) {
      const auto view = views_.find(result.candidates(0).view_id());
      if (view != views_.end() && view->second.pose) {
        trial.claimed_position = view->second.pose->translation;
      }
    }
    MeasurePoses(*frame.map_from_camera, result, trial);
  }
  if (trial.pose_error || (truth != Truth::kUnlabelled && !result.candidates().empty())) {
    trial.mistake = FindMistake(recording, index, result, trial);
    trial.right = trial.mistake.empty();
  }
  if (truth != Truth::kMapped) return trial;

  trial.starts_afresh = StartsAfresh(recording, index);
  for (int i = 0; i < result.similar_views_size() && !trial.right_view_rank; ++i) {
    if (IsSameSpot(recording, index, result.similar_views(i).view_id())) {
      trial.right_view_rank = i + 1;
    }
  }
  return trial;
}

bool Judge::KnowsTruth(const RecordedFrame& frame) const {
  return !frame.place.empty() || GoesByPose(frame);
}

std::string Judge::DescribeTruth(const Recording& recording) const {
  if (std::ranges::any_of(recording.frames, [&](const auto& frame) { return GoesByPose(frame); })) {
    return fmt::format("recorded poses, within {:.2g} m", radius_m_);
  }
  if (std::ranges::all_of(recording.frames, &std::string::empty, &RecordedFrame::place)) {
    return "nothing, for lack of a truth";
  }
  if (options_.route.empty() && !options_.same_route) return "labels";
  return fmt::format("progress along the route, within {} frames", options_.tolerance_frames);
}

bool Judge::GoesByPose(const RecordedFrame& frame) const {
  return has_poses_ && frame.map_from_camera;
}

// Equal stretches only approximate where a frame is, so poses overrule them. Labels are the user's
// own word on the place.
Judge::Whereabouts Judge::Locate(const RecordedFrame& frame) const {
  if (GoesByPose(frame) &&
      (frame.place.empty() || !options_.route.empty() || options_.same_route)) {
    return LocateByPose(frame.map_from_camera->translation);
  }
  if (frame.place.empty()) return {};
  return {mapped_places_.contains(frame.place) ? Truth::kMapped : Truth::kUnmapped, frame.place};
}

Judge::Whereabouts Judge::LocateByPose(const cv::Vec3d& position) const {
  for (const auto& [place, outline] : outlines_) {
    if (cv::pointPolygonTest(outline, cv::Point2f(position[0], position[1]), false) >= 0) {
      return {mapped_places_.contains(place) ? Truth::kMapped : Truth::kUnmapped, place};
    }
  }
  double nearest_m = std::numeric_limits<double>::infinity();
  const KnownView* nearest = nullptr;
  for (const auto& [id, view] : views_) {
    if (!view.pose || cv::norm(view.pose->translation - position) >= nearest_m) continue;
    nearest_m = cv::norm(view.pose->translation - position);
    nearest = &view;
  }
  if (nearest_m <= radius_m_) return {Truth::kMapped, nearest->place};
  // In between, a fix and a refusal are both fair.
  return {nearest_m > kFarRadii * radius_m_ ? Truth::kUnmapped : Truth::kUnlabelled};
}

// Empty if the answer is right. A pose is what a robot acts on, so it overrules the place.
std::string Judge::FindMistake(const Recording& recording, std::size_t index,
                               const v1::Result& result, const Trial& trial) const {
  constexpr const char* kWrongWay = "faces the wrong way";
  if (trial.pose_error && trial.pose_error->distance_m <= radius_m_) {
    return trial.pose_error->angle_deg > kWrongWayDeg ? kWrongWay : "";
  }
  if (trial.truth == Truth::kUnmapped) return "the frame is off the map";
  if (trial.pose_error) return fmt::format("the pose is over {:.2g} m off", radius_m_);
  const v1::Candidate& best = result.candidates(0);
  if (best.place() != trial.true_place && !IsSameSpot(recording, index, best.view_id())) {
    return "names the wrong place";
  }
  const RecordedFrame& frame = recording.frames[index];
  return GoesByPose(frame) && FacesAway(*frame.map_from_camera, best) ? kWrongWay : "";
}

bool Judge::FacesAway(const Rigid3& truth, const v1::Candidate& candidate) const {
  const auto view = views_.find(candidate.view_id());
  if (view == views_.end() || !view->second.pose) return false;
  // In the view's optical frame, where a turn to the left is towards negative x.
  const double turn = candidate.heading_offset_rad();
  const cv::Vec3d claimed =
      view->second.pose->rotation * cv::Vec3d(-std::sin(turn), 0, std::cos(turn));
  const double cosine = claimed.dot(truth.rotation * cv::Vec3d(0, 0, 1));
  return Degrees(std::acos(std::clamp(cosine, -1.0, 1.0))) >
         (candidate.has_heading_offset_rad() ? kWrongWayDeg : kWrongWayOfViewDeg);
}

bool Judge::StartsAfresh(const Recording& recording, std::size_t index) const {
  const RecordedFrame& frame = recording.frames[index];
  for (std::size_t i = index; i-- > 0;) {
    const RecordedFrame& earlier = recording.frames[i];
    const Truth truth = Locate(earlier).truth;
    if (truth == Truth::kUnlabelled) continue;
    const bool jumped = i + 1 == index && GoesByPose(frame) && GoesByPose(earlier) &&
                        cv::norm(frame.map_from_camera->translation -
                                 earlier.map_from_camera->translation) > kFarRadii * radius_m_;
    return truth == Truth::kUnmapped || jumped;
  }
  return true;
}

bool Judge::IsSameSpot(const Recording& recording, std::size_t index, std::uint64_t view_id) const {
  const auto found = views_.find(view_id);
  if (found == views_.end()) return false;
  const KnownView& view = found->second;
  const RecordedFrame& frame = recording.frames[index];
  if (GoesByPose(frame) && view.pose) {
    return cv::norm(view.pose->translation - frame.map_from_camera->translation) <= radius_m_;
  }
  if (view.route_length == 0) return view.place == Locate(frame).place;
  const double expected = static_cast<double>(index) * view.route_length / recording.frames.size();
  return std::abs(view.route_index - std::round(expected)) <= options_.tolerance_frames;
}

std::string StatusInWords(v1::Status status) {
  return absl::AsciiStrToLower(
      absl::StrReplaceAll(v1::Status_Name(status), {{"STATUS_", ""}, {"_", " "}}));
}

}  // namespace wayfix::client
