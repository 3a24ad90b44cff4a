#include "server/engine/edits/edit_commit.h"

#include <utility>

#include "server/engine/clock.h"

namespace wayfix {
namespace {

constexpr std::chrono::seconds kLongestPause{60};

absl::Status PauseLearningUntil(OpenMap& map, Timestamp until) {
  ChangeSet change(map.id());
  BeginEpoch(change, until);
  return map.store().log.CommitAndWait(std::move(change));
}

}  // namespace

absl::Status CommitEdit(OpenMap& map, const BuildEdit& build) {
  int attempts = 0;
  absl::Status status =
      map.store().log.CommitWithRetries(map.id(), [&](ChangeSet& change) -> absl::Status {
        RETURN_IF_ERROR(map.why_closed());
        if (++attempts == 2) RETURN_IF_ERROR(PauseLearningUntil(map, UnixNow() + kLongestPause));
        return build(*map.store().records().Snapshot(), change);
      });
  // Should this fail, the pause still lapses.
  if (attempts >= 2) PauseLearningUntil(map, {}).IgnoreError();
  map.Refresh();
  return status;
}

}  // namespace wayfix
