#include <gmock/gmock.h>

#include "tests/client/recording/recording_folder.h"

namespace wayfix::client {
namespace {

using Axes = PoseConvention::Axes;
using Inverted = PoseConvention::Inverted;

class PoseOptions : public RecordingFolder {
 protected:
  absl::StatusOr<Recording> Open(std::string_view poses, const RecordingOptions& options) const {
    WriteImages({"1.png", "2.png", "3.png"});
    Write("poses.txt", poses);
    return OpenRecording(root(), options);
  }
};

// Each line is a level camera at (1, 2, 3) that looks along the map's x axis.
TEST_F(PoseOptions, TurnEachConventionIntoMapFromCamera) {
  const std::vector<std::pair<std::string, RecordingOptions>> cases = {
      {"1 2 3 -0.5 0.5 -0.5 0.5", {}},
      {"1 2 3 0.5 -0.5 0.5 -0.5", {.pose_convention = {.w_first = true}}},
      {"2 3 -1 0.5 -0.5 0.5 0.5", {.pose_convention = {.inverted = Inverted::kPose}}},
      {"1 2 3 0.5 -0.5 0.5 0.5", {.pose_convention = {.inverted = Inverted::kRotation}}},
      {"1 2 3 0 0 0 1", {.pose_convention = {.axes = Axes::kBody}}},
      {"1 2 3 0.5 -0.5 -0.5 0.5", {.pose_convention = {.axes = Axes::kOpenGl}}},
      {"1 2 3 1 0 0 0", {.pose_convention = {.axes = Axes::kAircraft}}},
      {"-100 -200 -300 1 0 0 0",
       {.pose_convention = {true, Inverted::kPose, Axes::kBody}, .pose_unit_m = 0.01}}};
  for (const auto& [line, options] : cases) {
    SCOPED_TRACE(line);
    ASSERT_OK_AND_ASSIGN(const Recording recording, Open("0 " + line + "\n1\n2\n", options));
    const Rigid3& pose = *recording.frames[0].map_from_camera;
    EXPECT_TRUE(IsNear(pose * cv::Vec3d(0, 0, 1), {2, 2, 3}));
    EXPECT_TRUE(IsNear(pose * cv::Vec3d(0, 1, 0), {1, 2, 2}));
  }
}

constexpr std::string_view kDrive = "10 0 0 0 0 0 0 1\n11 2 0 0 0 0 0 1\n12 6 0 0 0 0 0 1\n";

TEST_F(PoseOptions, TimeOffsetInterpolatesAndLeavesTheEndWithoutAPose) {
  ASSERT_OK_AND_ASSIGN(const Recording recording, Open(kDrive, {.time_offset_s = 0.25}));
  EXPECT_TRUE(IsNear(recording.frames[0].map_from_camera->translation, {0.5, 0, 0}));
  EXPECT_TRUE(IsNear(recording.frames[1].map_from_camera->translation, {3, 0, 0}));
  EXPECT_FALSE(recording.frames[2].map_from_camera);
  EXPECT_EQ(recording.frames[0].capture_time, std::chrono::seconds(10));
}

TEST_F(PoseOptions, AreRefusedWhereTheyCannotApply) {
  const auto refusal = [&](std::string_view poses, const RecordingOptions& options) {
    return std::string(Open(poses, options).status().message());
  };
  using ::testing::HasSubstr;
  EXPECT_THAT(refusal(kDrive, {.time_offset_s = 1e300}), HasSubstr("leaves no frame"));
  EXPECT_THAT(refusal("1\n2\n3\n", {.pose_unit_m = 0.01}), HasSubstr("walk has none"));
  const std::string kitti = "1 0 0 0 0 1 0 0 0 0 1 0\n";
  EXPECT_THAT(refusal(kitti + kitti + kitti, {.time_offset_s = 1}), HasSubstr("1.png has no time"));
}

}  // namespace
}  // namespace wayfix::client
