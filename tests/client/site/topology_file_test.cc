#include "client/site/topology_file.h"

#include <gmock/gmock.h>

#include "client/sim/floor_plan.h"
#include "tests/client/site/site_folder.h"

namespace wayfix::client {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;
using wayfix::testing::FailsWith;
using TopologyFile = SiteFolder;

constexpr char kTwoPlaces[] = R"(places:
  - name: café
    outline: [[0, 0], [4, 0], [4, 2.5]]
    neighbours: [007]
  - name: 007
)";

TEST_F(TopologyFile, GivesPlacesOutlinesAndNeighbours) {
  ASSERT_OK_AND_ASSIGN(const v1::Topology topology, Load(kTwoPlaces));

  ASSERT_EQ(topology.places_size(), 2);
  const v1::Place& place = topology.places(0);
  EXPECT_EQ(place.name(), "café");
  ASSERT_EQ(place.outline_size(), 3);
  EXPECT_EQ(place.outline(2).x(), 4);
  EXPECT_EQ(place.outline(2).y(), 2.5);
  EXPECT_THAT(place.neighbours(), ElementsAre("007"));
  EXPECT_FALSE(topology.has_grid());
}

TEST_F(TopologyFile, ReadsTheSameHoweverItWasTypedAndSaved) {
  ASSERT_OK_AND_ASSIGN(const v1::Topology clean, Load(kTwoPlaces));

  ASSERT_OK_AND_ASSIGN(const v1::Topology typed,
                       Load("\xEF\xBB\xBF# Ground floor\r\n\r\nPlaces:\r\n"
                            "- Name: \"cafe\xCC\x81 \"\r\n"
                            "  Outline: [[0, 0], [+4.0, 0], [4, 25e-1], [0, 0]]\r\n"
                            "  Neighbors: 007\r\n"
                            "- {name: '007', outline: , neighbours: []}"));

  EXPECT_EQ(typed.DebugString(), clean.DebugString());
}

TEST_F(TopologyFile, ReadsTheRenderedBuildingsOwn) {
  ASSERT_OK(sim::WriteFloorPlan(*sim::Building::Create({}), folder_.path()));

  ASSERT_OK_AND_ASSIGN(const v1::Topology topology, LoadTopology(folder_ / "topology.yaml"));

  ASSERT_EQ(topology.places_size(), 10);
  EXPECT_THAT(topology.places(2).neighbours(),
              UnorderedElementsAre("corridor-1", "corridor-2", "studio"));
  // The middle of the lobby, 3.5 m from both edges, is free.
  EXPECT_EQ(topology.grid().occupancy()[35 * topology.grid().width() + 35], 0);
}

TEST_F(TopologyFile, MapServerFileIsAGridWithoutPlaces) {
  WriteGrid({"..#"});

  ASSERT_OK_AND_ASSIGN(const v1::Topology topology, LoadTopology(folder_ / "map.yaml"));

  EXPECT_EQ(topology.grid().width(), 3);
  EXPECT_EQ(topology.places_size(), 0);
}

TEST_F(TopologyFile, RefusesOutlinesThatEncloseNoSingleArea) {
  for (const std::string outline : {"[[0, 0]]", "[[0, 0], [1, 1]]", "[[0, 0], [1, 1], [2, 2]]",
                                    "[[0, 0], [3, 0], [0, 1], [1, 1]]"}) {
    EXPECT_TRUE(FailsWith(Load("places:\n- name: a\n  outline: " + outline),
                          "line 3: the outline of \"a\" must go round an area"));
  }
}

TEST_F(TopologyFile, ErrorsNameTheCause) {
  EXPECT_TRUE(FailsWith(Load(""), "topology.yaml: line 1: a Wayfix topology"));
  EXPECT_TRUE(FailsWith(Load("places: []"), "neither places nor a grid"));
  EXPECT_TRUE(FailsWith(Load("places: [{name: a"), "not YAML"));
  EXPECT_TRUE(FailsWith(Load("places:\n\t- name: a"), "replace its tabs"));
  EXPECT_TRUE(
      FailsWith(Load("places:\n- name: a\n  outlne: []"), "line 3: unknown key \"outlne\""));
  EXPECT_TRUE(FailsWith(Load("places: [{name: a}, {name: a}]"), "two places are named \"a\""));
  EXPECT_TRUE(FailsWith(Load("places: [{name: a, neighbours: [b]}]"), "no place has that name"));
  EXPECT_TRUE(FailsWith(Load("places: [{name: a, outline: [[0,5, 1,5]]}]"), "list of 2 numbers"));
  EXPECT_TRUE(FailsWith(Load("places: [{name: a, outline: [[nan, 1]]}]"), "\"nan\""));
  EXPECT_TRUE(FailsWith(Load("- meta: {node: a}"), "STRANDS and tmap2 maps are not read"));
  EXPECT_TRUE(FailsWith(Load("grid: gone.yaml"), "gone.yaml"));
}

}  // namespace
}  // namespace wayfix::client
