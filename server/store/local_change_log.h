#pragma once

#include <memory>

#include "server/store/change_log.h"
#include "server/store/local_copy.h"

namespace wayfix {

// The log of a single server, whose copy is the only one. One thread takes whatever change sets are
// waiting and writes them together, so concurrent commits share a sync. Destroying the log finishes
// those that wait. `copy` must outlive it.
std::unique_ptr<ChangeLog> MakeLocalChangeLog(LocalCopy& copy);

}  // namespace wayfix
