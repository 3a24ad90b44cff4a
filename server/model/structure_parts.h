// The parts of a model that make up its Structure, their names and their bytes. Every function that
// reads returns DataLoss for a part that is missing or damaged.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "server/map/parts.h"
#include "server/mapping/solved_map.h"
#include "server/mapping/view_features.h"
#include "server/structure/structure.h"

namespace wayfix {

std::string FeaturesPartName(ViewId view);
std::string SerializeViewFeatures(const ViewFeatures& features);
absl::StatusOr<ViewFeatures> ParseViewFeatures(std::string_view bytes);

std::string SerializeViewPoints(const ViewPoints& points);
absl::StatusOr<ViewPoints> ParseViewPoints(std::string_view bytes);

// Each pass is a part, so a map that grows leaves most as they were. Writing also lists each
// keyframe's points in the manifest. `views` are the model's.
absl::Status WriteSolvedMap(const SolvedMap& solved, std::span<const View> views, PartStore& parts,
                            Manifest& manifest);
absl::StatusOr<SolvedMap> ReadSolvedMap(const Manifest& manifest, const PartStore& parts);

// Loads points through the cache of `parts`.
PointLoader CachedPoints(PartReader parts);

}  // namespace wayfix
