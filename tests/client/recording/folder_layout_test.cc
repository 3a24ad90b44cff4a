#include <gmock/gmock.h>

#include "tests/client/recording/recording_folder.h"

namespace wayfix::client {
namespace {

using ::testing::ElementsAre;
using testing::FailsWith;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

class Folders : public RecordingFolder {
 protected:
  void WriteDepths(std::initializer_list<const char*> names) const {
    for (const char* name : names) Write(name, EncodePng(cv::Mat1w(6, 8, 2000)));
  }

  // "image+range@place" for each frame, or the refusal. Empties the folder for the next layout.
  std::string Read() const {
    const absl::StatusOr<Recording> recording = OpenRecording(root());
    std::filesystem::remove_all(root());
    if (!recording.ok()) return MessageOf(recording.status());
    std::string text;
    for (const RecordedFrame& frame : recording->frames) {
      text += (text.empty() ? "" : " ") + frame.image.lexically_relative(root()).string();
      if (HasRange(frame)) text += '+' + frame.range.lexically_relative(root()).string();
      if (!frame.place.empty()) text += '@' + frame.place;
    }
    return text;
  }
};

TEST_F(Folders, DepthAmongThePicturesIsTheirRange) {
  for (const auto& [picture, depth] : {std::pair("frame-01.color.png", "frame-01.depth.png"),
                                       {"rgb_1.png", "depth_1.png"},
                                       {"frame000.jpg", "depth000.png"},
                                       {"run_Color.png", "run_Depth.png"},
                                       {"7.jpg", "7.png"}}) {
    WriteImages({picture});
    WriteDepths({depth});
    EXPECT_EQ(Read(), fmt::format("{}+{}", picture, depth));
  }
  WriteImages({"lab/1_rgb.png", "lab/1_mask.png"});
  WriteDepths({"lab/1_depth.png"});
  EXPECT_EQ(Read(), "lab/1_rgb.png+lab/1_depth.png@lab");
}

TEST_F(Folders, DeepGreyFilesArePicturesUnlessSomethingMarksThem) {
  WriteDepths({"1.png", "2.png"});
  EXPECT_EQ(Read(), "1.png 2.png");
  WriteDepths({"depth_1.png"});
  EXPECT_THAT(Read(), HasSubstr("holds depth or disparity, but not the pictures"));
}

TEST_F(Folders, ASecondCameraIsNoPlace) {
  WriteImages({"left/1.png", "Right/1.png"});
  EXPECT_EQ(Read(), "left/1.png+Right/1.png");
  WriteImages({"left_1.png", "right_1.png"});
  EXPECT_EQ(Read(), "left_1.png+right_1.png");
  WriteImages({"cam0/1.png", "cam1/1.png"});
  EXPECT_EQ(Read(), "cam0/1.png");
  WriteImages({"cam0/1.png", "cam1/1.png"});
  Write("camera.yaml", RosCamera());
  Write("right.yaml", RosCamera(0, 0.1));
  EXPECT_EQ(Read(), "cam0/1.png+cam1/1.png");
  WriteImages({"left/1.png", "right/1.png", "lobby/1.png"});
  EXPECT_THAT(Read(), HasSubstr("left/ could be a camera's frames, or a place like lobby/"));
}

TEST_F(Folders, ALoneFolderOfPicturesIsNoPlace) {
  WriteImages({"images/1.png"});
  EXPECT_EQ(Read(), "images/1.png");
  WriteImages({"color/1.jpg", "depth/1.png", "aligned_depth_to_color/1.png"});
  EXPECT_EQ(Read(), "color/1.jpg+aligned_depth_to_color/1.png");
  WriteImages({"front/1.png"});
  Write("poses.txt", "0 0 0 0 0 0 0 1\n");
  EXPECT_EQ(Read(), "front/1.png");
  WriteImages({"DCIM/100APPLE/1.jpg", "DCIM/101APPLE/2.jpg"});
  EXPECT_EQ(Read(), "DCIM/100APPLE/1.jpg DCIM/101APPLE/2.jpg");
}

TEST_F(Folders, PlacesKeepNamesThatSpeakOfImages) {
  WriteImages({"left wing/1.png", "right wing/1.png"});
  EXPECT_EQ(Read(), "left wing/1.png@left wing right wing/1.png@right wing");
  WriteImages({"camera/1.png", "shoes/1.png", "toys/left_1.png", "toys/right_1.png"});
  EXPECT_EQ(Read(),
            "camera/1.png@camera shoes/1.png@shoes toys/left_1.png@toys toys/right_1.png@toys");
  WriteImages({"kitchen/1.png"});
  EXPECT_EQ(Read(), "kitchen/1.png@kitchen");
}

TEST_F(Folders, RangePairsByTheTimesInItsNames) {
  WriteImages({"rgb/5.000.png", "rgb/5.200.png", "rgb/5.400.png"});
  WriteDepths({"depth/4.800.png", "depth/5.000.png", "depth/5.204.png"});
  EXPECT_EQ(Read(), "rgb/5.000.png+depth/5.000.png rgb/5.200.png+depth/5.204.png rgb/5.400.png");
}

TEST_F(Folders, WhatIsNotUsedIsCountedAndNamedOnce) {
  WriteImages({"rgb/1.png", "depth/1.png", "depth/2.png", "right/1.png", "rgb/2.dng", "rgb/3.dng"});
  for (const char* name : {"imu.csv", "calib.json", "walk.mp4", "README.txt", ".DS_Store"})
    Write(name, "");
  EXPECT_THAT(OpenRecording(root())->notes,
              UnorderedElementsAre(HasSubstr("1 file is not used (depth/2.png): no frame has"),
                                   HasSubstr("(right/1.png): a recording has"),
                                   HasSubstr("2 files are not used (rgb/2.dng and others)"),
                                   HasSubstr("(imu.csv): tables must be called"),
                                   HasSubstr("(calib.json): a calibration"),
                                   HasSubstr("(walk.mp4): a video")));
}

TEST_F(Folders, TumViTakesItsCalibrationAndMountFromTheChain) {
  Write("mav0/cam0/data.csv", "timestamp,filename\n1520530308199447626,a.png\n");
  Write("mav0/mocap0/data.csv", "#timestamp [ns]\n1520530308199447626,1,2,3,1,0,0,0\n");
  EXPECT_THAT(OpenRecording(root())->notes, ElementsAre(HasSubstr("ground truth is not used")));
  Write("dso/camchain.yaml", R"(cam0:
  T_cam_imu: [[1, 0, 0, 0.5], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
  camera_model: pinhole
  distortion_model: equidistant
  distortion_coeffs: [0, 0, 0, 0]
  intrinsics: [190, 190, 255, 255]
  resolution: [512, 512])");
  ASSERT_OK_AND_ASSIGN(const Recording recording, OpenRecording(root()));
  EXPECT_EQ(recording.SentCalibration()->lens, Lens::kEquidistant);
  EXPECT_TRUE(IsNear(recording.frames[0].map_from_camera->translation, {0.5, 2, 3}));
  EXPECT_THAT(recording.notes, ElementsAre());
}

TEST_F(Folders, AGivenCalibrationSparesTheRecordingsOwnFromBeingRead) {
  WriteImages({"1.png"});
  Write("camera.yaml", "[");
  EXPECT_TRUE(FailsWith(OpenRecording(root()), "not YAML"));
  EXPECT_OK(OpenRecording(root(), {.calibration = {Write("../other.yaml", RosCamera())}}).status());
}

}  // namespace
}  // namespace wayfix::client
