#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "tests/client/site/site_folder.h"

namespace wayfix::client {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using wayfix::testing::FailsWith;

std::string Node(int id, double x, double y, const std::string& more = "") {
  return fmt::format(
      R"({{"properties": {{"id": {}{}}}, "geometry": {{"type": "Point", "coordinates": [{}, {}]}}}})",
      id, more, x, y);
}

// Its start is written as a real number.
std::string Edge(int start, int end, const std::string& type = "LineString") {
  return fmt::format(
      R"({{"properties": {{"startid": {}.0, "endid": {}}}, "geometry": {{"type": "{}"}}}})", start,
      end, type);
}

// The place of each cell, in rows from the top, with '-' for none.
std::vector<std::string> CellPlaces(const v1::Grid& grid) {
  std::vector<std::string> rows(grid.height());
  for (int i = 0; i < grid.cell_places_size(); ++i) {
    rows[grid.height() - 1 - i / grid.width()] += "-123456789"[grid.cell_places(i)];
  }
  return rows;
}

class RouteGraphPlaces : public SiteFolder {
 protected:
  absl::StatusOr<v1::Topology> LoadGraph(const std::vector<std::string>& features,
                                         const std::string& places = "") {
    Write("graph.geojson", fmt::format(R"({{"features": [{}]}})", fmt::join(features, ",")));
    return Load("grid: map.yaml\nroute_graph: graph.geojson\n" + places);
  }
};

TEST_F(RouteGraphPlaces, CellsJoinTheNearestNodeByPathNotThroughWalls) {
  WriteGrid({"......#.",  //
             "#####.##",  //
             "......#."});

  ASSERT_OK_AND_ASSIGN(const auto topology, LoadGraph({Node(1, 0.5, 0.5), Node(2, 5.5, 2.5)}));

  EXPECT_THAT(CellPlaces(topology.grid()), ElementsAre("222222--",  //
                                                       "-----2--",  //
                                                       "111122--"));
  EXPECT_EQ(topology.places(0).name(), "node-1");
  EXPECT_THAT(topology.places(0).neighbours(), ElementsAre("node-2"));
}

TEST_F(RouteGraphPlaces, SlantedWallsDoNotLeakAndOnlyEdgesLinkAcrossThem) {
  WriteGrid({"#..", ".#.", "..#"});
  const std::string south = Node(1, 0.5, 0.5);
  const std::string north = Node(2, 2.5, 2.5);

  EXPECT_THAT(CellPlaces(LoadGraph({south})->grid()), ElementsAre("---", "1--", "11-"));
  EXPECT_THAT(LoadGraph({south, north})->places(0).neighbours(), IsEmpty());
  EXPECT_THAT(LoadGraph({south, north, Edge(2, 1, "MultiLineString")})->places(0).neighbours(),
              ElementsAre("node-2"));
}

TEST_F(RouteGraphPlaces, NodesAreFoundOnATurnedGrid) {
  // The grid's x axis points north from (10, 20).
  WriteGrid({"......"}, "[10, 20, 1.5707963]");

  ASSERT_OK_AND_ASSIGN(const auto topology, LoadGraph({Node(1, 9.5, 25.5), Node(2, 9.5, 22.5)}));

  EXPECT_THAT(CellPlaces(topology.grid()), ElementsAre("222211"));
}

TEST_F(RouteGraphPlaces, CoincidentNodesMergeAndGroupsAndNamesHold) {
  WriteGrid({"............"});

  ASSERT_OK_AND_ASSIGN(
      const auto topology,
      LoadGraph({Node(1, 1.5, 0.5), Node(2, 1.52, 0.5), Node(3, 4.5, 0.5), Node(4, 7.5, 0.5),
                 Node(5, 10.5, 0.5, R"(, "metadata": {"name": "dock"})"), Edge(1, 2), Edge(2, 3)},
                "places: [{name: aisle, nodes: [3, 4]}]"));

  ASSERT_EQ(topology.places_size(), 3);
  EXPECT_THAT(CellPlaces(topology.grid()), ElementsAre("222111111333"));
  EXPECT_THAT(topology.places(0).neighbours(), ElementsAre("node-1", "dock"));
}

TEST_F(RouteGraphPlaces, ErrorsNameTheCause) {
  WriteGrid({"...."});
  const std::string node = Node(1, 0.5, 0.5);

  EXPECT_TRUE(FailsWith(LoadGraph({Node(1, 50, 1e30)}), "node 1 at (50.00"));
  EXPECT_TRUE(FailsWith(LoadGraph({node, node}), "feature 2: two nodes have id 1"));
  EXPECT_TRUE(FailsWith(LoadGraph({node, Edge(1, 9)}), "edge from 1 to 9"));
  EXPECT_TRUE(FailsWith(LoadGraph({"3"}), "feature 1: its geometry"));
  EXPECT_TRUE(FailsWith(LoadGraph({"{"}), "not a Nav2 route graph"));
  EXPECT_TRUE(FailsWith(LoadGraph({node}, "places: [{name: a, nodes: 7}]"), "lists node 7"));
  EXPECT_TRUE(FailsWith(
      LoadGraph({node, Node(2, 0.5, 0.5)}, "places: [{name: a, nodes: 1}, {name: b, nodes: 2}]"),
      "nodes 1 and 2 coincide"));
  EXPECT_TRUE(FailsWith(LoadTopology(folder_ / "graph.geojson"), "needs its grid"));
  EXPECT_TRUE(FailsWith(Load("route_graph: graph.geojson"), "needs a grid"));
}

}  // namespace
}  // namespace wayfix::client
