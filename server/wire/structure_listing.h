#pragma once

#include "server/pipeline/map_snapshot.h"
#include "wayfix/v1/map_service.pb.h"

namespace wayfix {

absl::StatusOr<v1::ListStructureResponse> ListStructure(const MapSnapshot& map,
                                                        const v1::ListStructureRequest& request);

}  // namespace wayfix
