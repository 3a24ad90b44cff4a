#include "server/engine/streams/trail.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace wayfix {

std::optional<TrailPoint> TrailPoint::Of(const FrameResult& result) {
  const FrameAnswer& answer = result.answer;
  const bool fix = result.status() == FrameStatus::kLocalized;
  // Without a mount the base is the camera, which looks along z.
  const bool mounted = result.camera_from_base != Rigid3{};
  const auto point_at = [&](const UncertainPose& map_from_base, Source source) {
    const auto& [pose, covariance] = map_from_base;
    const int ahead = mounted ? 0 : 2;
    return TrailPoint{.position = cv::Point2d(pose.translation[0], pose.translation[1]),
                      .heading_rad = static_cast<float>(
                          std::atan2(pose.rotation(1, ahead), pose.rotation(0, ahead))),
                      .covariance = cv::Vec3d(covariance(0, 0), covariance(0, 1), covariance(1, 1)),
                      .source = source,
                      .fix = fix};
  };
  if (answer.tracked) return point_at(answer.tracked->map_from_base, Source::kTrackedPose);
  if (answer.pose) {
    return point_at(answer.pose->map_from_camera * result.camera_from_base, Source::kVerifiedPose);
  }
  if (!fix || answer.place.candidates.empty()) return std::nullopt;
  const Candidate& closest = answer.place.candidates.front();
  const View* view = result.map->FindView(closest.view);
  if (view == nullptr || !view->map_from_camera) return std::nullopt;
  TrailPoint point =
      point_at({*view->map_from_camera * result.camera_from_base}, Source::kClosestView);
  point.heading_rad += static_cast<float>(closest.heading_offset_rad.value_or(0));
  return point;
}

void Trail::Add(const FrameResult& result, SteadyClock::time_point now) {
  const std::optional<TrailPoint> point = TrailPoint::Of(result);
  const std::lock_guard lock(mutex_);
  latest_ = point;
  if (!point) {
    in_gap_ = true;
  } else if (point->source != TrailPoint::Source::kClosestView || points_.empty() ||
             result.answer.shows_something_new) {  // A parked robot's closest view may flicker.
    AddPoint(*point);
  }
  const bool missed = result.status() != FrameStatus::kLocalized;
  if (missed) AddMiss(result, now);
  in_loss_ = missed;
}

void Trail::AddPoint(TrailPoint point) {
  if (!points_.empty() && cv::norm(point.position - points_.back().position) < kSpacingM) return;
  point.after_gap = std::exchange(in_gap_, false);
  if (points_.size() == kMaxPoints) points_.pop_front();
  points_.push_back(point);
}

void Trail::AddMiss(const FrameResult& result, SteadyClock::time_point now) {
  // Both texts may quote whatever a client sent.
  constexpr std::size_t kTextBytes = 256;
  if (!in_loss_) {
    if (losses_.size() == kMaxLosses) losses_.pop_front();
    const std::string& reason = result.reason.empty() ? result.answer.reason : result.reason;
    losses_.push_back({.status = result.status(),
                       .source = result.ticket.source.substr(0, kTextBytes),
                       .reason = reason.substr(0, kTextBytes),
                       .start = now});
    if (!points_.empty()) losses_.back().position = points_.back().position;
  }
  ++losses_.back().frames;
}

std::optional<TrailPoint> Trail::latest() const {
  const std::lock_guard lock(mutex_);
  return latest_;
}

std::vector<TrailPoint> Trail::LastPoints(std::size_t count) const {
  const std::lock_guard lock(mutex_);
  return {points_.end() - static_cast<std::ptrdiff_t>(std::min(count, points_.size())),
          points_.end()};
}

std::vector<Loss> Trail::losses() const {
  const std::lock_guard lock(mutex_);
  return {losses_.begin(), losses_.end()};
}

}  // namespace wayfix
