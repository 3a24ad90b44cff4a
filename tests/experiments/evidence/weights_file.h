#pragma once

#include <set>
#include <string>

#include "server/evidence/evidence.h"

namespace wayfix::fitting {

// The text of server/evidence/fitted_weights.cc.
std::string WeightsFile(const EvidenceModel& model, const std::set<std::string>& sites);

}  // namespace wayfix::fitting
