// Each experiment prints a Markdown table, and throws if its input cannot be read.
#pragma once

#include <filesystem>
#include <string_view>

#include "tests/experiments/landmarks/shots.h"

namespace wayfix::testing {

// Espinace et al., Tables 1 to 4 and Fig. 5: ten passes with each recipe and ablation.
void MeasureRecall(Site& site, const Parameters& given, bool ablations);

// Fig. 6: the search with and without a pose belief, in a building of 50 places.
void MeasureSearchTime(const Parameters& given);

// The cost of matching as one shard fills.
void MeasureFilling(const Parameters& given);

// Twenty laps with people and moved things.
void MeasureLaps(const Parameters& given);

// Ten thousand frames from one spot.
void MeasureParking(const Parameters& given);

// `folder` holds images/ and fixation_maps/, as MIT1003 does.
void MeasureAttention(const std::filesystem::path& folder, const Parameters& given);

// `folder` holds images/ and masks/, as ECSSD does. Draws the masks in `picture`, unless empty.
void MeasureMasks(const std::filesystem::path& folder, const Parameters& given,
                  const std::filesystem::path& picture);

// `folder` holds Middlebury scenes: im0.png, im1.png, disp0GT.pfm and calib.txt.
void MeasureStereoMasks(const std::filesystem::path& folder, const Parameters& given,
                        const std::filesystem::path& picture);

// `folder` holds Oxford scenes: img1.jpg to img6.jpg, and H1to2p to H1to6p.
void MeasureViewpoints(const std::filesystem::path& folder, const Parameters& given);

// The options that `variant` names, on top of those given on the command line.
LandmarkOptions OptionsFor(Parameters variant, const Parameters& given);

inline double Percent(double part, double whole) { return whole > 0 ? 100 * part / whole : 0; }

}  // namespace wayfix::testing
