#include "server/pose/estimate_pose.h"

#include <algorithm>

#include "server/pose/pose_search.h"
#include "server/pose/sweep.h"

namespace wayfix {
namespace {

constexpr int kMaxFramesMissed = 3;  // Beyond this a hint only says which part of the map.

// A candidate at least this probable may be where the camera is, so it is always tried.
constexpr double kMinProbability = 0.02;
constexpr int kSimilarViews = 4;

// A pose is refused if one elsewhere has this share of its inliers.
constexpr double kRivalShare = 0.6;

absl::Status TryView(const Structure& views, ViewId id, PoseSearch& search) {
  const Keyframe* view = views.Find(id);
  return view == nullptr ? absl::OkStatus() : search.TryVantage({view});
}

// Then the hint may be following a look-alike, and must not go unchallenged.
bool BeliefIsElsewhere(const PoseInput& input, const VerifiedPose& pose) {
  constexpr double kElsewhereM = 5;
  if (input.place.status != FrameStatus::kLocalized || input.place.candidates.empty()) return false;
  const Keyframe* view = input.views->Find(input.place.candidates.front().view);
  return view != nullptr && cv::norm(view->map_from_camera.translation -
                                     pose.map_from_camera.pose.translation) > kElsewhereM;
}

// Cheapest and likeliest first; each step runs only if those before it found nothing.
absl::Status SearchAfresh(const PoseInput& input, PoseSearch& search) {
  for (const Candidate& candidate : input.place.candidates) {
    if (candidate.probability < kMinProbability) break;
    RETURN_IF_ERROR(TryView(*input.views, candidate.view, search));
  }
  if (!search.found().empty()) return absl::OkStatus();
  const std::span similar = input.place.similar_views;
  for (const ViewId id : similar.first(std::min<std::size_t>(similar.size(), kSimilarViews))) {
    RETURN_IF_ERROR(TryView(*input.views, id, search));
  }
  if (search.found().empty()) RETURN_IF_ERROR(search.TryLandmarks());
  if (!search.found().empty()) return absl::OkStatus();
  for (const Vantage& vantage : ChooseSweep(input)) RETURN_IF_ERROR(search.TryVantage(vantage));
  return absl::OkStatus();
}

absl::Status Search(const PoseInput& input, PoseSearch& search) {
  if (input.views == nullptr || input.views->empty()) return search.TryLandmarks();
  if (input.hint && input.hint->frames_missed <= kMaxFramesMissed) {
    RETURN_IF_ERROR(search.TryNear(input.hint->pose));
    if (!search.found().empty() && !BeliefIsElsewhere(input, search.found().front())) {
      return absl::OkStatus();
    }
  }
  RETURN_IF_ERROR(SearchAfresh(input, search));
  if (search.found().empty() || search.settled()) return absl::OkStatus();
  // A pose from few matches may sit in a false minimum, which better vantages get it out of.
  return search.TryNear(search.found().front());
}

}  // namespace

absl::StatusOr<std::optional<VerifiedPose>> EstimatePose(const PoseInput& input) {
  PoseSearch search(input);
  RETURN_IF_ERROR(Search(input, search));
  const std::span<const VerifiedPose> found = search.found();
  if (found.empty() || (found.size() > 1 && found[1].inliers >= kRivalShare * found[0].inliers)) {
    return std::nullopt;
  }
  return found[0];
}

std::optional<PoseHint> NextHint(std::optional<PoseHint> hint,
                                 const std::optional<VerifiedPose>& pose) {
  if (pose) return PoseHint{.pose = *pose};
  if (hint) hint->frames_missed = hint->frames_missed + 1;
  return hint;
}

}  // namespace wayfix
