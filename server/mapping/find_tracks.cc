#include "server/mapping/find_tracks.h"

#include <map>
#include <vector>

namespace wayfix {
namespace {

// In the result, views are numbered as in the bundle.
absl::StatusOr<std::vector<MatchedPair>> MatchPairs(const MappingInput& input, const Step& step,
                                                    const Bundle& bundle) {
  std::map<int, int> numbers;
  for (const auto& [index, role] : step.roles) numbers.emplace(index, numbers.size());
  std::vector<MatchedPair> pairs;
  pairs.reserve(step.pairs.size());
  // Matching view by view finds most features in the reader's cache.
  std::vector<std::vector<std::size_t>> pairs_of_view(numbers.size());
  for (const auto& [first, second] : step.pairs) {
    pairs_of_view[numbers.at(first)].push_back(pairs.size());
    pairs.push_back({numbers.at(first), numbers.at(second)});
  }
  const MatchOptions& options = input.options.matches;
  RETURN_IF_ERROR(input.for_each("matching views", numbers.size(), [&](int i) -> absl::Status {
    const View& first = *bundle.views[i].view;
    ASSIGN_OR_RETURN(const auto ours, input.features(first.id));
    for (const std::size_t index : pairs_of_view[i]) {
      MatchedPair& pair = pairs[index];
      const View& second = *bundle.views[pair.second].view;
      ASSIGN_OR_RETURN(const auto theirs, input.features(second.id));
      pair.matches = MatchViews(*ours, *theirs, first.pinhole->size, options);
      KeepPlausible(first, *ours, second, *theirs, options, pair.matches);
    }
    return absl::OkStatus();
  }));
  return pairs;
}

}  // namespace

absl::Status FindTracks(const MappingInput& input, const Step& step, Bundle& bundle) {
  ASSIGN_OR_RETURN(const std::vector<MatchedPair> pairs, MatchPairs(input, step, bundle));
  bundle.tracks = JoinTracks(static_cast<int>(bundle.views.size()), pairs);
  std::vector<std::vector<Observation*>> by_view(bundle.views.size());
  for (PointTrack& track : bundle.tracks) {
    for (Observation& observation : track) by_view[observation.view].push_back(&observation);
  }
  return input.for_each("joining tracks", by_view.size(), [&](int i) -> absl::Status {
    ASSIGN_OR_RETURN(const auto features, input.features(bundle.views[i].view->id));
    for (Observation* observation : by_view[i]) {
      const Keypoint& keypoint = features->keypoints[observation->keypoint];
      observation->pixel = keypoint.position;
      observation->sigma_px = static_cast<float>(bundle.noise.KeypointSigmaPx(keypoint.scale));
      observation->depth_m = features->depths_m[observation->keypoint];
    }
    return absl::OkStatus();
  });
}

}  // namespace wayfix
