#pragma once

#include "common/parameters.h"
#include "server/features/dense/dense_sift.h"
#include "server/map/parts.h"
#include "server/place/votes/hierarchy.h"

namespace wayfix {

enum class ClassifierKind { kHierarchy, kDiscriminant };

// How votes are trained and cast. These defaults are the paper's (Fazl-Ersi 2012).
struct VoteOptions {
  static VoteOptions For(Recipe recipe);

  void ReadFrom(ParameterReader& reader);
  // Checks the combinations of options, which their separate ranges cannot.
  absl::Status Validate() const;
  // Every option by name, as ReadFrom would read it back.
  Parameters ToParameters() const;

  DenseSiftOptions sift;          // §5.2.
  int words = 200;                // M; §5.2.
  double word_similarity = 0.85;  // θ; §2.2.1.
  // How many patches are clustered into words. Time grows with its square.
  int word_sample = 8000;
  int seed = 1;  // Draws that sample.

  ClassifierKind classifier = ClassifierKind::kHierarchy;
  int levels = 2;  // L; §5.2.
  HierarchyOptions hierarchy;
  double ridge = 0.1;  // See Discriminant.
  // A classifier with no larger a margin abstains, which shows in the leader's votes as doubt.
  double least_margin = 0;

  // Up to this many places, every pair is trained and votes.
  int all_pairs_up_to = 40;
  // Past it, a place is trained against its neighbours and this many of the most similar places.
  int rivals = 6;
};

}  // namespace wayfix
