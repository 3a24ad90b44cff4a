#include <algorithm>
#include <utility>

#include "server/landmark/matching/search.h"

namespace wayfix {
namespace {

struct Contest {
  std::vector<SegmentationSet> frame_masks;  // For each of the frame's features.
  std::optional<Sighting> best;
};

Contest ContestFor(const Region& region, const Features& features) {
  Contest contest;
  for (const Keypoint& keypoint : features.keypoints) {
    contest.frame_masks.push_back(region.MasksAt(keypoint.position));
  }
  return contest;
}

void Enter(const Landmark& landmark, const Verifier& verifier, SegmentationSet offered,
           std::vector<Contest>& contests) {
  for (int i = 0; i < std::ssize(landmark.looks->appearances); ++i) {
    const std::vector<FeatureMatch> matches =
        verifier.MatchAnywhere(landmark.looks->appearances[i]);
    for (Contest& contest : contests) {
      std::optional<Sighting> found =
          verifier.Verify(landmark, i, matches, {offered, contest.frame_masks});
      if (found && (!contest.best || found->score > contest.best->score)) {
        contest.best = std::move(found);
      }
    }
  }
}

}  // namespace

LandmarkSearch SearchBottomUp(const LandmarkContext& context, const Scope& scope,
                              const FrameIndex& index, std::vector<Region>& regions) {
  if (regions.empty()) return {};
  std::vector<Contest> contests;
  contests.reserve(regions.size());
  for (const Region& region : regions) contests.push_back(ContestFor(region, context.features));

  const Verifier verifier(index, context.options.matching);
  const SegmentationSet offered = OfferedSegmentations(context.frame, context.options.segmentation);
  for (const auto& shard : scope.shards) {
    for (const Landmark& landmark : shard->landmarks) Enter(landmark, verifier, offered, contests);
  }

  LandmarkSearch search;
  std::vector<Region> unrecognised;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    std::optional<Sighting>& best = contests[i].best;
    if (!best) {
      unrecognised.push_back(std::move(regions[i]));
    } else if (std::ranges::count(search.sightings, best->landmark, &Sighting::landmark) == 0) {
      search.sightings.push_back(*std::move(best));
    }
  }
  regions = std::move(unrecognised);
  return search;
}

}  // namespace wayfix
