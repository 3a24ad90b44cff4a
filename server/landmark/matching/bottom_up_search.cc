#include <algorithm>
#include <utility>

#include "server/landmark/matching/search.h"

namespace wayfix {
namespace {

// The search for the landmark that one region shows.
struct RegionSearch {
  std::vector<SegmentationSet> frame_masks;  // For each of the frame's features.
  std::optional<Sighting> best;
};

RegionSearch StartSearch(const Region& region, const Features& features) {
  RegionSearch search;
  for (const Keypoint& keypoint : features.keypoints) {
    search.frame_masks.push_back(region.MasksAt(keypoint.position));
  }
  return search;
}

void Compare(const Landmark& landmark, const Verifier& verifier, SegmentationSet offered,
             std::vector<RegionSearch>& searches) {
  for (int i = 0; i < std::ssize(landmark.looks->appearances); ++i) {
    const std::vector<FeatureMatch> matches =
        verifier.MatchAnywhere(landmark.looks->appearances[i]);
    for (RegionSearch& search : searches) {
      std::optional<Sighting> found =
          verifier.Verify(landmark, i, matches, {offered, search.frame_masks});
      if (found && (!search.best || found->score > search.best->score)) {
        search.best = std::move(found);
      }
    }
  }
}

}  // namespace

LandmarkSearch SearchBottomUp(const LandmarkContext& context, const Scope& scope,
                              const FrameIndex& index, std::vector<Region>& regions) {
  if (regions.empty()) return {};
  std::vector<RegionSearch> searches;
  searches.reserve(regions.size());
  for (const Region& region : regions) searches.push_back(StartSearch(region, context.features));

  const Verifier verifier(index, context.options.matching);
  const SegmentationSet offered = OfferedSegmentations(context.frame, context.options.segmentation);
  for (const auto& shard : scope.shards) {
    for (const Landmark& landmark : shard->landmarks)
      Compare(landmark, verifier, offered, searches);
  }

  LandmarkSearch search;
  std::vector<Region> unrecognised;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    std::optional<Sighting>& best = searches[i].best;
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
