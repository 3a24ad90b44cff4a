#include "client/site/grid_file.h"

#include <cmath>

#include <absl/strings/escaping.h>
#include <gmock/gmock.h>

#include "tests/client/site/site_folder.h"

namespace wayfix::client {
namespace {

using ::testing::ElementsAre;
using wayfix::testing::FailsWith;

class GridFile : public SiteFolder {
 protected:
  GridFile() {
    // Top row 0, 100, 140; bottom row 205, 254, 30.
    Write("map.pgm",
          "P5\n# CREATOR: a comment\n3 2\n255\n" + std::string("\0d\x8c\xcd\xfe\x1e", 6));
  }

  absl::StatusOr<v1::Grid> LoadWith(const std::string& lines,
                                    const std::string& image = "map.pgm") {
    return LoadGrid(Write("map.yaml", "image: " + image +
                                          "\nresolution: 0.05\norigin: [-2, 3, 1.0]\n"
                                          "occupied_thresh: 0.65\nfree_thresh: 0.196\n" +
                                          lines));
  }

  std::vector<int8_t> Cells(const std::string& lines, const std::string& image = "map.pgm") {
    const absl::StatusOr<v1::Grid> grid = LoadWith(lines, image);
    EXPECT_OK(grid);
    if (!grid.ok()) return {};
    return {grid->occupancy().begin(), grid->occupancy().end()};
  }
};

TEST_F(GridFile, KeepsSizeResolutionAndTheOriginsYaw) {
  ASSERT_OK_AND_ASSIGN(const v1::Grid grid, LoadWith("negate: 0"));

  EXPECT_EQ(grid.width(), 3);
  EXPECT_EQ(grid.height(), 2);
  EXPECT_EQ(grid.resolution_m(), 0.05);
  EXPECT_EQ(grid.map_from_grid().position().x(), -2);
  EXPECT_EQ(grid.map_from_grid().position().y(), 3);
  EXPECT_NEAR(grid.map_from_grid().orientation().z(), std::sin(0.5), 1e-12);
}

TEST_F(GridFile, TrinaryIsTheDefaultAndRowsStartAtTheBottom) {
  EXPECT_THAT(Cells("negate: 0"), ElementsAre(-1, 0, 100, 100, -1, -1));
}

TEST_F(GridFile, NegateMakesBlackFree) {
  EXPECT_THAT(Cells("negate: 1"), ElementsAre(100, 100, 0, 0, -1, -1));
  EXPECT_EQ(Cells("negate: True"), Cells("negate: 1"));
}

TEST_F(GridFile, ScaleInterpolatesBetweenTheThresholds) {
  // 100 has darkness 155 / 255, which lies 91% of the way from 0.196 to 0.65.
  EXPECT_THAT(Cells("negate: 0\nmode: Scale"), ElementsAre(0, 0, 100, 100, 91, 56));
}

TEST_F(GridFile, RawTakesPixelsAsPercentAndIgnoresNegate) {
  EXPECT_THAT(Cells("negate: 0\nmode: raw"), ElementsAre(-1, -1, 30, 0, 100, -1));
  EXPECT_EQ(Cells("negate: 1\nmode: raw"), Cells("negate: 0\nmode: raw"));
}

TEST_F(GridFile, TransparentCellsAreUnknown) {
  // A PNG of three RGBA pixels: opaque white, transparent white and opaque grey 205.
  Write("map.png", absl::HexStringToBytes("89504e470d0a1a0a0000000d49484452000000030000000108060000"
                                          "001be014b40000001449444154081d63fc0f040c0c0c8ce7ce9dfb0f"
                                          "003232076867bac55a0000000049454e44ae426082"));

  EXPECT_THAT(Cells("negate: 0\nmode: scale", "map.png"), ElementsAre(0, -1, 0));
  EXPECT_THAT(Cells("negate: 0", "map.png"), ElementsAre(0, -1, -1));
}

TEST_F(GridFile, ErrorsNameTheCause) {
  EXPECT_TRUE(FailsWith(LoadWith(""), "\"negate\" is missing"));
  EXPECT_TRUE(FailsWith(LoadWith("negate: 0\nmode: binary"), "mode is \"binary\""));
  EXPECT_TRUE(FailsWith(LoadWith("negate: 0", "gone.pgm"), "gone.pgm"));
  EXPECT_TRUE(
      FailsWith(LoadWith("negate: 0\nresolution: 1"), "line 7: \"resolution\" is given twice"));
  EXPECT_TRUE(FailsWith(LoadGrid(Write("map.yaml", "image: map.pgm\nresolution: 0,05")),
                        "line 2: resolution has \"0,05\""));
}

}  // namespace
}  // namespace wayfix::client
