#include "server/place/votes/pair_classifier.h"

namespace wayfix {

Examples::Examples(std::span<const WordGrid> views, int words, const VoteOptions& options)
    : shape{.words = words, .levels = options.levels} {
  for (const WordGrid& view : views) {
    profiles.push_back(BuildProfile(view, words));
    if (options.classifier == ClassifierKind::kHierarchy) {
      pyramids.push_back(BuildPyramid(view, shape));
    }
  }
}

PairClassifier TrainPair(const Examples& first, const Examples& second,
                         const VoteOptions& options) {
  if (options.classifier == ClassifierKind::kHierarchy) {
    return Hierarchy::Train(first.pyramids, second.pyramids, first.shape, options.hierarchy);
  }
  return Discriminant::Train(first.profiles, second.profiles, options.ridge);
}

}  // namespace wayfix
