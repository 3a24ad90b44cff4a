// The parts of a model that make up its ViewIndex, their names and their bytes. Every function that
// reads returns DataLoss for a part that is missing or damaged.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/map/parts.h"
#include "server/place/views/view_index.h"

namespace wayfix {

std::string SerializePatches(const Patches& patches);
absl::StatusOr<Patches> ParsePatches(std::string_view bytes);

absl::Status WriteViewEncoder(const ViewEncoder& encoder, PartStore& parts, Manifest& manifest);
absl::StatusOr<ViewEncoder> ReadViewEncoder(const Manifest& manifest, const PartStore& parts);

// Both by id. Records are stored in runs of ids, so a map that grows rewrites only its last run.
// Writing also lists each record's patches in the manifest.
absl::Status WriteViewRecords(std::span<const ViewRecord> records, PartStore& parts,
                              Manifest& manifest);
absl::StatusOr<std::vector<ViewRecord>> ReadViewRecords(const Manifest& manifest,
                                                        const PartStore& parts);

// Loads patches through the cache of `parts`.
PatchLoader CachedPatches(PartReader parts);

// `views` are the model's, by id.
absl::StatusOr<ViewIndex> LoadViewIndex(const Manifest& manifest, std::span<const View> views,
                                        const PartReader& parts);

}  // namespace wayfix
