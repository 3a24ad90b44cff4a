// The input is a topology file, a map_server file and a route graph, parted by form feeds.
// Whatever is accepted must be a topology that can be sent and that names only its own places.
#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include <absl/strings/str_split.h>

#include "client/site/topology_file.h"
#include "common/files.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/temp_folder.h"

namespace wayfix::fuzz {
namespace {

// Two rooms with a door between them.
constexpr std::string_view kFloorPlan = R"(P2 5 3 255
254 254   0 254 254
254 254 254 254 205
254 254   0 254 254
)";

}  // namespace

void Try(std::string_view input) {
  // Paths stay inside the folder: YAML can spell a slash as an escape too.
  if (input.find_first_of("/\\") != std::string_view::npos) return;
  static const testing::TempFolder kFolder;
  [[maybe_unused]] static const bool kDrawn = WriteFile(kFolder / "map.pgm", kFloorPlan).ok();
  constexpr std::array kNames = {"topology.yaml", "map.yaml", "graph.geojson"};
  std::vector<std::string> texts = absl::StrSplit(std::string(input), '\f');
  texts.resize(kNames.size());
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    Require(WriteFile(kFolder / kNames[i], texts[i]).ok());
  }

  const absl::StatusOr<v1::Topology> topology = client::LoadTopology(kFolder / kNames[0]);
  if (!topology.ok()) return;
  Require(v1::Topology().ParseFromString(topology->SerializeAsString()));
  std::set<std::string> names;
  for (const v1::Place& place : topology->places()) {
    Require(!place.name().empty() && names.insert(place.name()).second);
    Require(place.outline().empty() || place.outline_size() >= 3);
  }
  for (const v1::Place& place : topology->places()) {
    for (const std::string& neighbour : place.neighbours()) Require(names.contains(neighbour));
  }
  for (const std::uint32_t place : topology->grid().cell_places()) Require(place <= names.size());
}

std::string Mutate(const std::string& input, Random& /*random*/) { return MutateBytes(input); }

}  // namespace wayfix::fuzz
