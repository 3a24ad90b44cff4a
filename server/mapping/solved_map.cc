#include "server/mapping/solved_map.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "common/pose_alignment.h"
#include "server/mapping/median.h"

namespace wayfix {
namespace {

const View* Find(std::span<const View> views, ViewId id) {
  const auto found = std::ranges::lower_bound(views, id, {}, &View::id);
  return found != views.end() && found->id == id && IsMappable(*found) ? &*found : nullptr;
}

// Far above rounding, even at the coordinates of a national grid, and far below any correction.
bool SamePose(const Rigid3& a, const Rigid3& b) {
  constexpr double kToleranceM = 1e-4;
  constexpr double kToleranceRad = 1e-5;
  return cv::norm(a.translation - b.translation) < kToleranceM &&
         cv::norm(a.rotation - b.rotation) < kToleranceRad;
}

// The rigid motion from `before` to `now`, if all views in both lists share one; else the identity.
Rigid3 CommonMotion(std::span<const View> before, std::span<const View> now) {
  std::optional<Rigid3> new_from_old;
  for (const View& view : now) {
    const View* old = Find(before, view.id);
    if (old == nullptr || !IsMappable(view)) continue;
    if (!new_from_old) new_from_old = *view.map_from_camera * old->map_from_camera->Inverse();
    if (!SamePose(*view.map_from_camera, *new_from_old * *old->map_from_camera)) return {};
  }
  return new_from_old.value_or(Rigid3{});
}

// Finds the motion between a pass's given and solved poses. It is reported only if it fits most of
// them, since poses in another unit or convention must not be offered as a frame to adopt.
void RelateFrames(std::span<const PoseInTwoFrames> poses, PassSummary& summary) {
  constexpr double kMaxErrorRad = 0.25;
  constexpr double kMaxErrorM = 1;
  constexpr double kMaxDriftShare = 0.1;
  const Rigid3 given_from_map = AlignFrames(poses);
  std::size_t fitting = 0;
  for (const auto& [given, solved] : poses) {
    const Rigid3 moved = given_from_map * solved;
    const double way_m = cv::norm(solved.translation - poses.front().old_from_camera.translation);
    if (AngleBetween(moved.rotation, given.rotation) < kMaxErrorRad &&
        cv::norm(moved.translation - given.translation) < kMaxErrorM + kMaxDriftShare * way_m) {
      ++fitting;
    }
  }
  if (2 * fitting > poses.size()) {
    summary.given_from_map = given_from_map;
  } else {
    summary.verdict.finding =
        "No realignment brings its given poses onto the solved ones. Check their unit and axes.";
  }
}

struct PassTally {
  void Add(const View& view, const SolvedView* solved) {
    ++summary.views;
    if (view.pose_origin != PoseOrigin::kGiven) ++summary.solved;
    if (view.map_from_camera && view.given_from_camera) {
      in_both_frames.push_back({*view.given_from_camera, *view.map_from_camera});
    }
    if (!IsCalibrated(view)) {
      ++summary.without_calibration;
    } else if (!view.map_from_camera) {
      ++summary.without_pose;
    } else if (solved != nullptr && !solved->points) {
      ++summary.without_points;
    } else if (solved != nullptr) {
      ++summary.keyframes;
      const Rigid3& correction = solved->given_from_adjusted;
      errors_px.push_back(solved->reprojection_error_px);
      shifts_m.push_back(cv::norm(correction.translation));
      turns_rad.push_back(AngleBetween(correction.rotation, cv::Matx33d::eye()));
    }
  }

  PassSummary summary;
  std::vector<PoseInTwoFrames> in_both_frames;
  std::vector<double> errors_px;
  std::vector<double> shifts_m;
  std::vector<double> turns_rad;
};

}  // namespace

std::vector<Keyframe> SolvedMap::Keyframes(std::span<const View> model_views) const {
  std::vector<Keyframe> keyframes;
  for (const View& view : model_views) {
    const auto found = views.find(view.id);
    if (found == views.end() || !found->second.points || !IsMappable(view)) continue;
    const SolvedView& solved = found->second;
    keyframes.push_back({.id = view.id,
                         .map_from_camera = *view.map_from_camera * solved.given_from_adjusted,
                         .pinhole = *view.pinhole,
                         .points = *solved.points,
                         .sigma_m = solved.sigma_m,
                         .sigma_rad = solved.sigma_rad,
                         .covisible = solved.covisible});
  }
  return keyframes;
}

std::vector<PassSummary> SolvedMap::Summarize(std::span<const View> model_views) const {
  std::map<PassId, PassTally> tallies;
  for (const View& view : model_views) {
    const auto found = views.find(view.id);
    tallies[view.pass].Add(view, found == views.end() ? nullptr : &found->second);
  }
  std::vector<PassSummary> summaries;
  for (auto& [pass, tally] : tallies) {
    PassSummary& summary = summaries.emplace_back(std::move(tally.summary));
    summary.pass = pass;
    if (verdicts.contains(pass)) summary.verdict = verdicts.at(pass);
    if (!tally.in_both_frames.empty()) RelateFrames(tally.in_both_frames, summary);
    summary.reprojection_error_px = MedianOf(std::move(tally.errors_px));
    summary.correction_m = MedianOf(std::move(tally.shifts_m));
    summary.correction_rad = MedianOf(std::move(tally.turns_rad));
  }
  return summaries;
}

void SolvedMap::ForgetChanged(std::span<const View> before, std::span<const View> now) {
  const Rigid3 new_from_old = CommonMotion(before, now);
  std::set<PassId> present;
  for (const View& view : now) {
    if (!IsMappable(view)) continue;
    present.insert(view.pass);
    const View* old = Find(before, view.id);
    if (old == nullptr || old->pass != view.pass || old->pinhole != view.pinhole ||
        !SamePose(*view.map_from_camera, new_from_old * *old->map_from_camera)) {
      views.erase(view.id);
      verdicts.erase(view.pass);
    }
  }
  std::erase_if(views, [&](const auto& entry) { return Find(now, entry.first) == nullptr; });
  std::erase_if(verdicts, [&](const auto& entry) { return !present.contains(entry.first); });
}

}  // namespace wayfix
