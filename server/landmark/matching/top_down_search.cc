#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "server/landmark/affine.h"
#include "server/landmark/matching/screening.h"
#include "server/landmark/matching/search.h"

namespace wayfix {
namespace {

class TopDownSearch {
 public:
  TopDownSearch(const LandmarkContext& context, const Scope& scope, const FrameIndex& index)
      : context_(context),
        scope_(scope),
        index_(index),
        verifier_(index, context.options.matching) {}

  void FollowTracks(const FrameMotion& motion) {
    const CameraMemory& camera = context_.camera();
    for (const Track& track : camera.tracks) {
      const Landmark* landmark = scope_.Find(track.id);
      if (landmark == nullptr) continue;
      std::optional<Affine> expected =
          Carry(track.image_from_landmark, motion, *camera.previous, context_.features);
      // What has just left a camera at rest leaves only false matches around its spot.
      if (!expected && motion.still) expected = track.image_from_landmark;
      if (!expected) {
        LookAnywhere(*landmark);
      } else if (IsInView(*expected) && !LookNear(*landmark, *expected)) {
        absences_[track.id] = {.landmark = landmark,
                               .image_from_landmark = *expected,
                               .tracked = true,
                               .unseen_s = track.unseen_s};
      }
    }
  }

  void ScreenScope() {
    const Screening screening = Screen(
        NotFound(), index_, context_.options.matching.screening_budget, context_.camera().frames);
    frames_to_cover_ = screening.frames_to_cover;
    for (const Landmark* landmark : screening.promising) LookAnywhere(*landmark);
    // A robot may be waiting for one of these, so they do not take turns.
    for (const Landmark* landmark : NotFound()) {
      if (landmark->named()) LookAnywhere(*landmark);
    }
  }

  void LookForNeighbours() {
    if (found_.empty()) return;
    for (const Landmark* landmark : NotFound()) {
      const std::optional<Absence> expected = ExpectFromNeighbours(*landmark);
      if (!expected || !IsInView(expected->image_from_landmark) ||
          LookNear(*landmark, expected->image_from_landmark)) {
        continue;
      }
      absences_.try_emplace(landmark->id, *expected).first->second.neighbour_inliers =
          expected->neighbour_inliers;
    }
  }

  LandmarkSearch Finish() && {
    LandmarkSearch search{.frames_to_cover = frames_to_cover_};
    for (const auto& [id, absence] : absences_) {
      if (!found_.contains(id)) search.absences.push_back(absence);
    }
    for (auto& [id, sighting] : found_) search.sightings.push_back(std::move(sighting));
    return search;
  }

 private:
  bool IsInView(const Affine& image_from_landmark) const {
    return VisibleShare(image_from_landmark, index_.image()) >= kMinVisibleShare / 2;
  }

  std::vector<const Landmark*> NotFound() const {
    std::vector<const Landmark*> landmarks;
    for (const auto& shard : scope_.shards) {
      for (const Landmark& landmark : shard->landmarks) {
        if (!found_.contains(landmark.id)) landmarks.push_back(&landmark);
      }
    }
    return landmarks;
  }

  // The closest neighbour in the image says best where it lies.
  std::optional<Absence> ExpectFromNeighbours(const Landmark& landmark) const {
    std::optional<Absence> expected;
    double closest_px = 0;
    for (const Neighbour& neighbour : landmark.neighbours) {
      const auto seen = found_.find(neighbour.id);
      if (seen == found_.end()) continue;
      const Affine& image_from_neighbour = seen->second.image_from_landmark;
      const Affine where = image_from_neighbour * neighbour.neighbour_from_landmark;
      const double apart_px = cv::norm(CenterOf(where) - CenterOf(image_from_neighbour));
      if (!expected) expected = Absence{.landmark = &landmark};
      if (expected->neighbour_inliers == 0 || apart_px < closest_px) {
        expected->image_from_landmark = where;
        closest_px = apart_px;
      }
      expected->neighbour_inliers =
          std::max<int>(expected->neighbour_inliers, seen->second.inliers.size());
    }
    return expected;
  }

  MaskFilter FilterFor(const Landmark& landmark) const {
    // A segmentation that was switched off gets another chance now and then.
    constexpr int kRetryFrames = 16;
    if (!context_.options.weights.switch_off || context_.camera().frames % kRetryFrames == 0) {
      return {};
    }
    return {.tried = SwitchedOn(landmark)};
  }

  bool Keep(std::optional<Sighting> sighting) {
    if (!sighting) return false;
    const LandmarkId id = sighting->landmark->id;
    found_.emplace(id, *std::move(sighting));
    return true;
  }

  bool LookAnywhere(const Landmark& landmark) {
    return searched_whole_frame_.insert(landmark.id).second &&
           Keep(verifier_.FindAnywhere(landmark, FilterFor(landmark)));
  }

  // Parallax can put a landmark far from where it was expected.
  bool LookNear(const Landmark& landmark, const Affine& expected) {
    return Keep(verifier_.FindNear(landmark, expected, FilterFor(landmark))) ||
           LookAnywhere(landmark);
  }

  const LandmarkContext& context_;
  const Scope& scope_;
  const FrameIndex& index_;
  Verifier verifier_;
  std::map<LandmarkId, Sighting> found_;
  std::map<LandmarkId, Absence> absences_;
  std::set<LandmarkId> searched_whole_frame_;
  int frames_to_cover_ = 1;
};

}  // namespace

LandmarkSearch SearchTopDown(const LandmarkContext& context, const Scope& scope,
                             const FrameIndex& index, const FrameMotion& motion) {
  TopDownSearch search(context, scope, index);
  search.FollowTracks(motion);
  search.ScreenScope();
  search.LookForNeighbours();
  return std::move(search).Finish();
}

}  // namespace wayfix
