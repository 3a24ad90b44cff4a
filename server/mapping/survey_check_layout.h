// Warnings about where a survey lies, from comparing passes with each other and with the grid. Each
// is a few sentences for the training's report, and fails nothing.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "server/map/topology.h"
#include "server/map/view.h"

namespace wayfix {

using GreyReader = std::function<absl::StatusOr<cv::Mat1b>(const View&)>;

// Passes that face the same way from the same coordinates, in like light, and show different
// things. Reads a bounded sample of each pass's pictures, and only a few where passes agree.
absl::StatusOr<std::vector<std::string>> FindClashingPasses(std::span<const View* const> posed,
                                                            const GreyReader& read_grey);

// One warning for each pass with poses outside the grid.
std::vector<std::string> FindPassesOffGrid(std::span<const View* const> posed, const Grid& grid);

}  // namespace wayfix
