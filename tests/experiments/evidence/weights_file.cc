#include "tests/experiments/evidence/weights_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/experiments/evidence/cue_table.h"

namespace wayfix::fitting {
namespace {

constexpr std::string_view kSource =
    R"(// Written by `./dev fit`. docs/accuracy.md credits the data, which is of these sites:
//   {}
#include "server/evidence/evidence.h"

namespace wayfix {{

// The columns are the linear part and then each unit, as network.h has them.
const EvidenceModel& FittedEvidence() {{
  // clang-format off
  // NOLINTBEGIN(modernize-use-std-numbers): any likeness to a constant is chance.
  static const EvidenceModel kModel = {{
    .stations = {{{{{{{{
{}    }}}}}}}},
    .pose = {{{{
{}    }}}},
  }};
  // NOLINTEND(modernize-use-std-numbers)
  // clang-format on
  return kModel;
}}

}}  // namespace wayfix
)";

template <typename Net>
std::string Rows(const Net& network, std::span<const CueFacts> facts) {
  std::string rows;
  for (int row = 0; row <= Net::kGainRow; ++row) {
    rows += "     ";
    const auto weights = network.weights.row(row);
    for (const float weight : weights.val) rows += fmt::format("{:7.3f}F,", weight);
    const char* name = row == Net::kBiasRow ? "bias" : "gain";
    rows += fmt::format("  // {}\n", row < Net::kBiasRow ? facts[row].name : name);
  }
  return rows;
}

}  // namespace

std::string WeightsFile(const EvidenceModel& model, const std::set<std::string>& sites) {
  std::vector<std::string> stations;
  stations.reserve(model.stations.size());
  for (const auto& station : model.stations) stations.push_back(Rows(station, kTermFacts));
  return fmt::format(kSource, fmt::join(sites, "\n//   "), fmt::join(stations, "    }}, {{\n"),
                     Rows(model.pose, kPoseCueFacts));
}

}  // namespace wayfix::fitting
