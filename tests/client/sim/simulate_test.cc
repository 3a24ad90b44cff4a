#include "client/sim/simulate.h"

#include <algorithm>
#include <sstream>
#include <string>
#include <utility>

#include <gmock/gmock.h>

#include "client/sim/pass.h"
#include "client/sim/renderer.h"
#include "common/files.h"
#include "common/image_codec.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace wayfix::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using wayfix::testing::FailsWith;
using wayfix::testing::TempFolder;

SimulateOptions Small(const std::filesystem::path& folder) {
  return {.folder = folder,
          .building = {.places = 4},
          .recording = {.camera = {.size = {64, 48}, .horizontal_fov_deg = 90}},
          .passes = 1};
}

TEST(Simulate, WritesDepthPoseAndLabelOfWhatItRendered) {
  const TempFolder folder;
  const SimulateOptions options = Small(folder.path());
  const sim::Building building = *sim::Building::Create(options.building);
  const sim::Pass pass = sim::NumberedPass(1);
  const std::vector<sim::Waypoint> route = *sim::PlanRoute(building, pass.route);
  const sim::Picture truth =
      sim::Renderer(building).Render(route[0], options.recording.camera, pass.conditions);

  ASSERT_OK(RunSimulate(options).status());

  const cv::Mat depth_mm = DecodeJpegOrPng(*ReadFile(folder / "pass-1/depth/000000.png"))->pixels;
  EXPECT_NEAR(depth_mm.at<uint16_t>(20, 30), 1000 * truth.depth_m(20, 30), 0.51);
  const std::string poses = *ReadFile(folder / "pass-1/poses.txt");
  EXPECT_EQ(std::ranges::count(poses, '\n'), std::ssize(route));
  double time_s = -1;
  cv::Vec3d position;
  std::istringstream(poses) >> time_s >> position[0] >> position[1] >> position[2];
  EXPECT_EQ(time_s, 0);
  EXPECT_LT(cv::norm(position - cv::Vec3d(route[0].position.x, route[0].position.y, 1.1)), 1e-5);
  EXPECT_THAT(*ReadFile(folder / "pass-1/labels.csv"),
              StartsWith("frame,place\n000000.jpg,lobby\n"));
}

TEST(Simulate, SameSeedGivesTheSameBytesAndAnotherSeedDoesNot) {
  const TempFolder folder;
  const auto frame = [&](const std::string& name, uint64_t seed) {
    SimulateOptions options = Small(folder / name);
    options.building.seed = seed;
    EXPECT_OK(RunSimulate(options).status());
    return *ReadFile(options.folder / "pass-1/rgb/000020.jpg");
  };

  const std::string first = frame("a", 1);

  EXPECT_EQ(frame("b", 1), first);
  EXPECT_NE(frame("c", 2), first);
}

TEST(Simulate, WritesRearCameraWingAndStereoWhenAsked) {
  const TempFolder folder;
  SimulateOptions options = Small(folder.path());
  options.building.unmapped_places = 1;
  options.rear_camera = true;
  options.recording.range = sim::RangeOutput::kRightImage;
  options.recording.baseline_m = 0.25;

  ASSERT_OK_AND_ASSIGN(const auto recordings, RunSimulate(options));

  std::vector<std::string> names;
  for (const SimulatedRecording& recording : recordings) {
    names.push_back(recording.folder.filename());
    EXPECT_TRUE(std::filesystem::exists(recording.folder / "right/000000.jpg"));
  }
  EXPECT_THAT(names, ElementsAre("pass-1", "pass-1-rear", "wing", "wing-rear"));
  // The focal length is 32, so the projection holds -32 x 0.25.
  EXPECT_THAT(*ReadFile(folder / "pass-1/right.yaml"), HasSubstr("31.5, -8"));
  EXPECT_THAT(*ReadFile(folder / "wing/labels.csv"), HasSubstr("wing-1"));
}

TEST(Simulate, FloorsDifferBeyondTheirAlikePlaces) {
  const auto lobby_and_next = [](int floor) {
    const sim::Building building =
        *sim::Building::Create({.places = 4, .floor = floor, .alike_places = 1});
    return std::pair(building.places()[0].seed, building.places()[1].seed);
  };

  EXPECT_EQ(lobby_and_next(1).first, lobby_and_next(2).first);
  EXPECT_NE(lobby_and_next(1).second, lobby_and_next(2).second);
  EXPECT_NE(lobby_and_next(2).second, lobby_and_next(3).second);
}

TEST(Simulate, RideLapsEachFloorAndTheFirstIsTheOneStoreyBuilding) {
  const TempFolder folder;
  ASSERT_OK(RunSimulate(Small(folder / "house")).status());
  SimulateOptions options = Small(folder / "tower");
  options.floors = 2;

  ASSERT_OK_AND_ASSIGN(const auto recordings, RunSimulate(options));

  EXPECT_EQ(*ReadFile(folder / "tower/floor-1/pass-1/rgb/000020.jpg"),
            *ReadFile(folder / "house/pass-1/rgb/000020.jpg"));
  EXPECT_TRUE(std::filesystem::exists(folder / "tower/floor-2/topology.yaml"));
  const auto& [ride, frames] = recordings.back();
  EXPECT_THAT(*ReadFile(ride / "labels.csv"), HasSubstr("000000-floor-1.jpg,lobby"));
  EXPECT_THAT(*ReadFile(ride / "labels.csv"), HasSubstr("-floor-2.jpg,lobby"));
  EXPECT_EQ(std::ranges::count(*ReadFile(ride / "odometry.txt"), '\n'), frames);
}

TEST(Simulate, LeavesAFolderWithFilesUntouched) {
  const TempFolder folder;
  ASSERT_OK(WriteFile(folder / "map.yaml", "mine"));

  EXPECT_TRUE(FailsWith(RunSimulate(Small(folder.path())), "is not empty"));
  EXPECT_EQ(*ReadFile(folder / "map.yaml"), "mine");
}

TEST(Simulate, BadOptionsCreateNothing) {
  const TempFolder folder;
  SimulateOptions options = Small(folder / "out");
  options.recording.camera.horizontal_fov_deg = 180;

  EXPECT_TRUE(FailsWith(RunSimulate(options), "field of view is 180"));
  EXPECT_FALSE(std::filesystem::exists(options.folder));
}

}  // namespace
}  // namespace wayfix::client
