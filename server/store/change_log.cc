#include "server/store/change_log.h"

#include <future>
#include <utility>

#include "common/status.h"

namespace wayfix {

absl::Status ChangeLog::CommitAndWait(ChangeSet change) {
  const auto outcome = std::make_shared<std::promise<absl::Status>>();
  Commit(std::move(change),
         [outcome](absl::Status status) { outcome->set_value(std::move(status)); });
  return outcome->get_future().get();
}

absl::Status ChangeLog::CommitWithRetries(MapId map,
                                          const std::function<absl::Status(ChangeSet&)>& build) {
  constexpr int kAttempts = 50;
  absl::Status status;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    ChangeSet change(map);
    RETURN_IF_ERROR(build(change));
    if (change.writes.empty()) return absl::OkStatus();
    status = CommitAndWait(std::move(change));
    if (!absl::IsAborted(status)) return status;
  }
  return WithContext(status, "the map keeps changing; try again");
}

}  // namespace wayfix
