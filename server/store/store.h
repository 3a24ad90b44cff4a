#pragma once

#include "server/store/change_log.h"
#include "server/store/local_copy.h"

namespace wayfix {

// Where reads come from and where writes go. Both outlive every holder of this handle.
struct Store {
  LocalCopy& copy;
  ChangeLog& log;

  const Records& records() const { return copy.records(); }
};

}  // namespace wayfix
