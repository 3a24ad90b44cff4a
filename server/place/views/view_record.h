// What a model keeps of its views, and under which names.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "server/map/ids.h"
#include "server/map/parts.h"
#include "server/place/views/view_code.h"

namespace wayfix {

// What chance scores in a varied site, and in a map with nowhere else to compare a view with.
inline constexpr float kUsualChance = 2.8F;

// How a view compares with the others. It says nothing of places, so it outlasts a relabelling.
struct Survey {
  bool done() const { return chance > 0; }

  // The alignment score that shortlisted views of somewhere else reach against this one.
  float chance = 0;
  // The score of the view before it in its pass.
  float previous_score = 0;
  // Views that align with it far above chance, other than those just before and after it.
  std::array<ViewId, 6> lookalikes{};
  std::array<float, 6> lookalike_scores{};
};

// Stored as it lies in memory.
struct ViewRecord {
  ViewId id;
  PartId patches;
  Survey survey;
  ViewCode code{};
};

// How much the other cues count, from 0 to 1: how often each named a held-out view's place, over
// how often the alignment did.
struct CueWeights {
  float shortlist = 1;
  float votes = 0.5;
};

inline constexpr const char* kViewEncoderPart = "views/encoder";
inline constexpr const char* kCueWeightsPart = "views/weights";

// Both by id. Records are stored in runs of ids, so a map that grows rewrites only its last run.
absl::StatusOr<std::vector<ViewRecord>> ReadViewRecords(const Manifest& manifest,
                                                        const PartStore& parts);
absl::Status WriteViewRecords(std::span<const ViewRecord> records, PartStore& parts,
                              Manifest& manifest);

// DataLoss if the manifest has no such part.
absl::StatusOr<std::string> ReadViewPart(const Manifest& manifest, const PartStore& parts,
                                         const std::string& name);

}  // namespace wayfix
