#include "server/refresh/view_selector.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace wayfix {
namespace {

double Env(const char* name, double value) { return getenv(name) ? atof(getenv(name)) : value; }
// A frame is served poorly if no view's code is this like its own, and its pose is weak.
const float kPoorSimilarity = Env("R_SIM", 0.3);
const int kStrongInliers = Env("R_INL", 60);
// A run starts at a poor frame, and takes in this many more before it needs another. Frames near
// the thresholds are thus kept the first time, and do not trickle in on later visits.
constexpr int kRunOnFrames = 3;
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
  if (cues.similarity < kPoorSimilarity && cues.inliers < kStrongInliers) {
    if (!camera.run) camera.run = std::make_shared<Run>();
    ++camera.run->poor_frames;
    camera.run->frames_since_poor = 0;
  } else if (camera.run && ++camera.run->frames_since_poor > kRunOnFrames) {
    EndRun(camera);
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
