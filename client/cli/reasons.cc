#include "client/cli/reasons.h"

#include <fmt/format.h>

#include "client/cli/terminal.h"
#include "client/eval/judge.h"

namespace wayfix::client {

void Reasons::Kind::Add(const std::string& source, const std::string& reason) {
  if (reason.empty() || frames++ > 0) return;
  first_source = source;
  first_reason = reason;
}

void Reasons::Kind::Tell(const std::string& what) const {
  if (frames == 0) return;
  Note(fmt::format("{} ({}{}): {}", what, first_source,
                   frames > 1 ? fmt::format(" and {} more", frames - 1) : "", first_reason));
}

void Reasons::Add(const v1::Result& result) {
  if (result.status() == v1::STATUS_BAD_FRAME) return;
  by_status_[result.status()].Add(result.source(), result.reason());
  without_pose_.Add(result.source(), result.no_pose_reason());
}

void Reasons::NoteMissingFixes() const {
  for (const auto& [status, kind] : by_status_) kind.Tell(StatusInWords(status));
}

void Reasons::NoteMissingPoses() const { without_pose_.Tell("localized without a pose"); }

}  // namespace wayfix::client
