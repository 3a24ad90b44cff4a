#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "client/site/topology_file.h"
#include "common/files.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace wayfix::client {

// A folder in which tests write the files of a site.
class SiteFolder : public ::testing::Test {
 protected:
  std::filesystem::path Write(const std::string& name, const std::string& content) {
    EXPECT_OK(WriteFile(folder_ / name, content));
    return folder_ / name;
  }

  absl::StatusOr<v1::Topology> Load(const std::string& topology) {
    return LoadTopology(Write("topology.yaml", topology));
  }

  // Writes map.yaml, with cells of one metre: '#' is a wall and '.' is free. Rows run from the top.
  void WriteGrid(const std::vector<std::string>& rows, const std::string& origin = "[0, 0, 0]") {
    std::string image = fmt::format("P5 {} {} 255\n", rows[0].size(), rows.size());
    for (const std::string& row : rows) {
      for (const char cell : row) image += cell == '#' ? '\0' : '\xfe';
    }
    Write("map.pgm", image);
    Write("map.yaml",
          "image: map.pgm\nresolution: 1\nnegate: 0\noccupied_thresh: 0.65\n"
          "free_thresh: 0.196\norigin: " +
              origin);
  }

  wayfix::testing::TempFolder folder_;
};

}  // namespace wayfix::client
