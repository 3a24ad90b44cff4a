#pragma once

#include <memory>
#include <span>
#include <vector>

#include "server/map/parts.h"
#include "server/map/view.h"
#include "server/mapping/pass_summary.h"

namespace wayfix {

class Structure;
class ViewIndex;
class VoteModel;

// The layout of the parts that this build writes and reads.
inline constexpr int kModelKind = 2;

// Everything trained from a map's views. Immutable, so threads may share one.
class Model {
 public:
  // DataLoss names a part that is missing or damaged. FailedPrecondition for another kModelKind.
  static absl::StatusOr<std::shared_ptr<const Model>> Load(const Manifest& manifest,
                                                           const PartReader& parts);
  ~Model();

  std::uint64_t version() const { return version_; }
  Recipe recipe() const { return recipe_; }

  // The views as they were at training, by id. They outlive their removal from the map.
  std::span<const View> views() const { return views_; }
  // Null if there is no such view.
  const View* FindView(ViewId id) const;

  const VoteModel& votes() const { return *votes_; }
  // Null in the paper recipe.
  const ViewIndex* view_index() const { return view_index_.get(); }
  const Structure& structure() const { return *structure_; }
  // Whether training made the map's frame, so that its poses mean nothing to another localizer.
  bool solved_frame() const { return solved_frame_; }
  // By pass.
  std::span<const PassSummary> passes() const { return passes_; }

 private:
  Model();

  std::uint64_t version_ = 0;
  Recipe recipe_ = Recipe::kDefault;
  bool solved_frame_ = false;
  std::vector<View> views_;
  std::unique_ptr<const VoteModel> votes_;
  std::unique_ptr<const ViewIndex> view_index_;
  std::unique_ptr<const Structure> structure_;
  std::vector<PassSummary> passes_;
};

}  // namespace wayfix
