#include "server/engine/streams/stream_refresher.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/engine/edits/refresh_edits.h"
#include "server/place/views/view_index.h"

namespace wayfix {
namespace {

// A stored view outlasts a wrong answer, so this asks for more than a fix does.
constexpr double kBeyondDoubt = 0.99;
// A track is relied on once odometry has borne out its poses over this way, and while it is this
// certain.
constexpr double kConfirmedM = 1;
constexpr double kMostSigmaM = 1.5;
constexpr double kMostZoom = 1.2;
constexpr double kMostDepthError = 0.05;

bool GivesPoses(const MapState& state) { return !state.model->structure().empty(); }

// Whether the frame's range agrees with the map's points. A wrong unit would bend the structure.
bool DepthFits(const Frame& frame, const PoseHypothesis& pose) {
  if (frame.depth_m.empty()) return false;
  const Rigid3 camera_from_map = pose.map_from_camera.pose.Inverse();
  int votes = 0;
  for (const PointMatch& match : pose.points) {
    const cv::Point pixel = match.pixel;
    if (!cv::Rect({}, frame.depth_m.size()).contains(pixel) || frame.depth_m(pixel) == 0) continue;
    const double ratio = frame.depth_m(pixel) / (camera_from_map * match.point)[2];
    votes += std::abs(ratio - 1) <= kMostDepthError ? 1 : -1;
  }
  return votes > 0;
}

// The surveyed view that stands for the spot where `view` was taken.
ViewId SpotOf(ViewId view, const MapState& state) {
  if (const auto found = state.refreshed.find(view); found != state.refreshed.end()) {
    return found->second;
  }
  const RouteGraph& route = state.model->view_index()->route();
  const int station = route.StationOf(view);
  return station == kNoStation ? view : route[station].view;
}

std::optional<OfferedView> MakeView(const StreamRefresher::Turn& turn, bool with_depth) {
  const PlaceAnswer& answer = turn.conclusion.answer.place;
  const bool posed = GivesPoses(turn.state);
  OfferedView offered{.view = {.place = answer.place,
                               .source = turn.ticket.source,
                               .capture_time = turn.sent.capture_time},
                      .known_up_to = turn.state.model->views().back().id};
  Frame frame = turn.seen.frame;
  // In a map without poses, range or odometry would let training make a frame of its own.
  if (!posed || !with_depth) frame.depth_m = cv::Mat1f();
  if (!posed) {
    offered.spot = SpotOf(answer.candidates.front().view, turn.state);
  } else if (turn.sent.odom_from_base) {
    offered.view.odom_from_camera =
        *turn.sent.odom_from_base * frame.base_from_camera.value_or(Rigid3{});
  }
  offered.pixels = KeepPixels(frame, offered.view);
  // Not of the image as it was sent, so that a survey which has that image gets a view of its own.
  offered.view.content = Digest::Of(offered.pixels.jpeg);
  offered.room = turn.budget.TryTake(offered.pixels.jpeg.size() + offered.pixels.depth_png.size());
  if (!offered.room) return std::nullopt;
  return offered;
}

}  // namespace

Refreshing StreamRefresher::Consider(const Turn& turn) {
  const MapState& state = turn.state;
  absl::Status allowed = CheckMayRefresh(state);
  if (state.views >= max_views_) {
    allowed.Update(ResourceExhausted("the map has as many views as max_views allows"));
  }
  const auto* observation = std::get_if<PlaceObservation>(&turn.seen.place);
  const bool judged = allowed.ok() && observation != nullptr && turn.conclusion.model_error.ok();
  if (!judged || map_ != turn.map.id() || poses_revision_ != state.layout.poses_revision) {
    selector_ = {};
    map_ = turn.map.id();
    poses_revision_ = state.layout.poses_revision;
  }
  Refreshing outcome{.reason = MessageOf(allowed)};
  if (!judged) return outcome;

  const RefreshCues cues = MeasureCues(turn, *observation, outcome.reason);
  const auto make_view = [&] {
    std::optional<OfferedView> view = MakeView(turn, depth_fits_[cues.camera]);
    if (!view) outcome.reason = "the server has no memory left for views that await training";
    return view;
  };
  for (OfferedView& offered : selector_.Consider(cues, make_view)) {
    turn.map.inbox().Add({std::move(offered), turn.robot, UnixNow(), poses_revision_});
    ++outcome.views_offered;
  }
  return outcome;
}

RefreshCues StreamRefresher::MeasureCues(const Turn& turn, const PlaceObservation& observation,
                                         std::string& reason) {
  const Frame& frame = turn.seen.frame;
  const FrameAnswer& answer = turn.conclusion.answer;
  const bool is_fix =
      answer.place.status == FrameStatus::kLocalized && turn.seen.map_probability >= kBeyondDoubt;
  RefreshCues cues{.camera = frame.camera, .shows_something_new = answer.shows_something_new};
  for (const Comparison& comparison : observation.comparisons) {
    cues.similarity = std::max(cues.similarity, comparison.hit.similarity);
  }

  if (!GivesPoses(turn.state)) {
    cues.sure = is_fix && answer.place.candidates.front().probability >= kBeyondDoubt;
    const auto& cameras = observation.memory.cameras;
    const float zoom =
        cameras.contains(frame.camera) ? cameras.at(frame.camera).mount.warp.zoom : 1;
    cues.camera_trusted = std::max(zoom, 1 / zoom) <= kMostZoom;
    if (!cues.camera_trusted) reason = "the camera matches the map only at another focal length";
    return cues;
  }

  if (!frame.pinhole || !turn.conclusion.poses) {
    if (!observation.featureless) {
      reason =
          "the map has poses, so the camera needs a calibration, and landmarks must not be off";
    }
    if (!frame.pinhole) return cues;
  }
  cues.inliers = 0;
  FocalCheck& focal_check = focal_checks_[frame.camera];
  if (is_fix && answer.pose) {
    cues.sure = true;
    cues.inliers = answer.pose->inliers;
    cues.map_from_camera = answer.pose->map_from_camera.pose;
    focal_check.Add(*frame.pinhole, *cues.map_from_camera, answer.pose->points);
    depth_fits_[frame.camera] = DepthFits(frame, *answer.pose);
  }
  cues.camera_trusted = focal_check.passed();
  if (focal_check.settled() && !focal_check.passed()) {
    reason = "the camera's focal length does not fit the map; calibrate it again";
  }
  cues.has_odometry = turn.seen.tracker.has_value();
  cues.base_from_camera = frame.base_from_camera.value_or(Rigid3{});
  if (const std::optional<TrackedPose>& predicted = turn.seen.predicted;
      predicted && answer.tracked && answer.interruption.empty() &&
      predicted->confirmed_m >= kConfirmedM &&
      PositionSigma(predicted->map_from_base) <= kMostSigmaM) {
    cues.track = {predicted->map_from_base, answer.tracked->map_from_base};
  }
  return cues;
}

}  // namespace wayfix
