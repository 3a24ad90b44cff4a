#include "server/refresh/view_selector.h"

#include <algorithm>
#include <utility>

namespace wayfix {
namespace {

// Hysteresis, as in Canny's edge detector: a run needs poor frames, and takes in the fair ones that
// join them. A stretch near the thresholds is thus kept the first time, and does not trickle in on
// later visits. It reaches this far from a poor frame, which is about ten metres.
constexpr int kMarginFrames = 30;
// It ends sooner after more good frames in a row than this.
constexpr int kMostGoodFrames = 3;
// Fewer are a passer-by or a blur, and would give no points.
constexpr int kLeastPoorFrames = 4;
// A camera without a track must have had this many fixes, with no more misses in a row than this.
constexpr int kTrustedFixes = 8;
constexpr int kMostMisses = 2;
// One pose may be a lookalike that happens to lie within odometry's drift.
constexpr int kClosingFixes = 3;
// Between two views with poses.
constexpr double kLeastStepM = 0.15;
constexpr double kLeastStepRad = 0.15;

// How well the map serves a frame.
enum class Service { kPoor, kFair, kGood };

Service ServiceOf(const RefreshCues& cues) {
  // Another view of a spot that the map shows this closely would add nothing.
  constexpr float kCloseSimilarity = 0.5F;
  constexpr float kPoorSimilarity = 0.3F;
  constexpr int kStrongInliers = 120;
  constexpr int kWeakInliers = 60;
  if (cues.similarity >= kCloseSimilarity || cues.inliers >= kStrongInliers) return Service::kGood;
  const bool poor = cues.inliers ? *cues.inliers < kWeakInliers : cues.similarity < kPoorSimilarity;
  return poor ? Service::kPoor : Service::kFair;
}

}  // namespace

std::vector<OfferedView> ViewSelector::Consider(const RefreshCues& cues,
                                                const MakeView& make_view) {
  if (cues.has_odometry && !cues.track) DropTrack();
  CountFix(cues);

  std::optional<Rigid3> pose = cues.map_from_camera;
  if (cues.track) pose = cues.track->corrected.pose * cues.base_from_camera;
  const bool located = cues.has_odometry ? cues.track.has_value() : cues.sure;
  std::optional<OfferedView> offered;
  if (located && cues.camera_trusted && cues.shows_something_new && ExtendRun(cues, pose)) {
    offered = make_view();
  }
  const int sample = static_cast<int>(samples_.size());
  if (cues.track && (offered || (cues.sure && !samples_.empty()))) {
    samples_.push_back(*cues.track);
    if (cues.sure) fixes_.push_back(sample);
  }
  if (offered) {
    const std::shared_ptr<Run>& run = cameras_[cues.camera].run;
    offered->view.index = run->views++;
    offered->view.map_from_camera = run->last_pose = pose;
    offered->pass = run->pass;
    held_.push_back({*std::move(offered), cues.camera, run,
                     cues.track ? std::optional(sample) : std::nullopt, cues.base_from_camera});
  }
  if (std::ssize(fixes_) >= kClosingFixes) SettlePoses();
  return Release();
}

void ViewSelector::EndRun(CameraState& camera) {
  if (camera.run) std::exchange(camera.run, nullptr)->ended = true;
}

void ViewSelector::DropTrack() {
  std::erase_if(held_, [](const Held& held) { return held.sample.has_value(); });
  samples_.clear();
  fixes_.clear();
  for (auto& [id, camera] : cameras_) EndRun(camera);
}

void ViewSelector::CountFix(const RefreshCues& cues) {
  CameraState& camera = cameras_[cues.camera];
  if (cues.sure || cues.track) {
    camera.misses = 0;
    if (cues.shows_something_new) camera.fixes = std::min(camera.fixes + 1, kTrustedFixes);
  } else if (++camera.misses > kMostMisses) {
    EndRun(camera);
    camera = {};
    std::erase_if(held_, [&](const Held& held) { return held.camera == cues.camera; });
  }
}

// Whether the frame belongs in its camera's run.
bool ViewSelector::ExtendRun(const RefreshCues& cues, const std::optional<Rigid3>& pose) {
  CameraState& camera = cameras_[cues.camera];
  if (const auto& last = camera.run ? camera.run->last_pose : std::nullopt;
      pose && last && cv::norm(pose->translation - last->translation) < kLeastStepM &&
      AngleBetween(pose->rotation, last->rotation) < kLeastStepRad) {
    return false;
  }
  const Service service = ServiceOf(cues);
  if (!camera.run && service == Service::kGood) return false;
  if (!camera.run) camera.run = std::make_shared<Run>();
  Run& run = *camera.run;
  run.poor_frames += service == Service::kPoor ? 1 : 0;
  run.frames_since_poor = service == Service::kPoor ? 0 : run.frames_since_poor + 1;
  run.good_in_a_row = service == Service::kGood ? run.good_in_a_row + 1 : 0;
  const bool past_margin = run.frames_since_poor > kMarginFrames;
  if (run.good_in_a_row > kMostGoodFrames || (past_margin && run.poor_frames >= kLeastPoorFrames)) {
    EndRun(camera);
  } else if (past_margin) {
    // Its latest frames may yet be the margin before a poor stretch.
    run.poor_frames = 0;
    std::erase_if(held_, [&](const Held& held) {
      return held.run == camera.run && held.offered.view.index <= run.views - kMarginFrames;
    });
  }
  return camera.run != nullptr;
}

// The views up to the first of the fixes have enough of them behind them.
void ViewSelector::SettlePoses() {
  const std::vector<Rigid3> poses = SmoothTrack(samples_);
  const int settled = fixes_.front() + 1;
  for (Held& held : held_) {
    if (!held.sample) continue;
    if (*held.sample < settled) {
      held.offered.view.map_from_camera = poses[*held.sample] * held.base_from_camera;
      held.sample.reset();
    } else {
      *held.sample -= settled;
    }
  }
  samples_.erase(samples_.begin(), samples_.begin() + settled);
  fixes_.erase(fixes_.begin());
  for (int& fix : fixes_) fix -= settled;
}

std::vector<OfferedView> ViewSelector::Release() {
  std::vector<OfferedView> released;
  std::vector<Held> waiting;
  for (Held& held : held_) {
    const bool proven = held.run->poor_frames >= kLeastPoorFrames;
    if (proven && !held.sample && cameras_[held.camera].fixes >= kTrustedFixes) {
      released.push_back(std::move(held.offered));
    } else if (proven || !held.run->ended) {
      waiting.push_back(std::move(held));
    }
  }
  held_ = std::move(waiting);
  return released;
}

}  // namespace wayfix
