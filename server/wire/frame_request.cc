#include "server/wire/frame_request.h"

#include <algorithm>
#include <utility>

#include "common/status.h"
#include "common/wire/convert.h"
#include "server/wire/text.h"

namespace wayfix {
namespace {

absl::StatusOr<SentPoseBelief> TakePoseBelief(v1::PoseBelief& belief, const Limits& limits) {
  if (belief.has_gaussian()) return FromWire(belief.gaussian());
  RETURN_IF_ERROR(CheckCount("particles",
                             belief.particles().particles_size() + belief.places().places_size(),
                             limits.particles));
  if (belief.has_particles()) {
    std::vector<WeightedPose> particles;
    particles.reserve(belief.particles().particles_size());
    for (const v1::PoseBelief::Particle& particle : belief.particles().particles()) {
      ASSIGN_OR_RETURN(const Rigid3 pose, FromWire(particle.map_from_base()));
      particles.push_back({pose, particle.weight()});
    }
    return particles;
  }
  std::vector<NamedPlace> places;
  for (v1::PoseBelief::Place& place : *belief.mutable_places()->mutable_places()) {
    places.push_back({std::move(*place.mutable_place()), place.weight(), {place.view_id()}});
  }
  return places;
}

}  // namespace

absl::StatusOr<std::optional<Timestamp>> CheckedCaptureTime(const v1::Frame& frame) {
  if (frame.source().size() > Limits::kSourceBytes) {
    return InvalidArgument("the source has {} bytes; the limit is {}", frame.source().size(),
                           Limits::kSourceBytes);
  }
  if (!frame.has_capture_time()) return std::nullopt;
  return FromWire(frame.capture_time());
}

absl::StatusOr<SentFrame> TakeFrame(v1::Frame& frame, const std::vector<std::string>* cameras,
                                    const Limits& limits) {
  SentFrame sent;
  if (cameras != nullptr && !frame.camera().empty()) {
    sent.camera = std::ranges::find(*cameras, frame.camera()) - cameras->begin();
    if (sent.camera == std::ssize(*cameras)) {
      return InvalidArgument("the stream has no camera '{}'", frame.camera());
    }
  }
  ASSIGN_OR_RETURN(sent.capture_time, CheckedCaptureTime(frame));
  if (frame.pose_belief().form_case() != v1::PoseBelief::FORM_NOT_SET) {
    absl::StatusOr<SentPoseBelief> belief = TakePoseBelief(*frame.mutable_pose_belief(), limits);
    RETURN_IF_ERROR(WithContext(belief.status(), "the pose belief"));
    sent.pose_belief = *std::move(belief);
  }
  sent.belief_map = Shorten(frame.pose_belief().map(), Limits::kSourceBytes);
  if (frame.has_odom_from_base()) {
    const absl::StatusOr<Rigid3> odometry = FromWire(frame.odom_from_base());
    RETURN_IF_ERROR(WithContext(odometry.status(), "odom_from_base"));
    sent.odom_from_base = *odometry;
  }
  ASSIGN_OR_RETURN(sent.data, TakeFrameData(frame));
  return sent;
}

}  // namespace wayfix
