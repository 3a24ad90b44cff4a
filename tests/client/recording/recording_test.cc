#include "client/recording/recording.h"

#include <chrono>

#include <gmock/gmock.h>

#include "client/recording/labels.h"
#include "tests/client/recording/recording_folder.h"

namespace wayfix::client {
namespace {

using ::testing::ElementsAre;
using testing::FailsWith;
using namespace std::chrono_literals;
using Layout = RecordingFolder;

TEST_F(Layout, ListsImagesInNaturalOrderAndNothingElse) {
  WriteImages({"img10.JPG", "IMG2.webp", "img1.png", "._img1.png", "notes.txt", "Thumbs.db"});
  ASSERT_OK_AND_ASSIGN(const Recording recording, OpenRecording(root() / ""));
  EXPECT_THAT(Each(recording, &RecordedFrame::name),
              ElementsAre("img1.png", "IMG2.webp", "img10.JPG"));
  EXPECT_EQ(recording.Source(recording.frames[0]), "walk/img1.png");
}

TEST_F(Layout, OrdersFramesNamedByTimeAsDecimals) {
  WriteImages({"10.png", "9.5.png", "9.25.png", "9.075.png", "9.png"});
  EXPECT_THAT(Each(*OpenRecording(root()), &RecordedFrame::name),
              ElementsAre("9.png", "9.075.png", "9.25.png", "9.5.png", "10.png"));
}

TEST_F(Layout, SpellsOutAFileNameThatIsNotUtf8) {
  WriteImages({"caf\xe9.png"});
  EXPECT_EQ(OpenRecording(root())->frames[0].name, "caf\\xe9.png");
}

TEST_F(Layout, TakesPlacesFromSubFolders) {
  WriteImages({"lobby/1.png", "lobby/night/1.png", "lab/1.png"});
  ASSERT_OK_AND_ASSIGN(const Recording recording, OpenRecording(root()));
  EXPECT_THAT(Each(recording, &RecordedFrame::name),
              ElementsAre("lab/1.png", "lobby/1.png", "lobby/night/1.png"));
  EXPECT_THAT(Each(recording, &RecordedFrame::place), ElementsAre("lab", "lobby", "lobby"));
}

TEST_F(Layout, PutsADriveThatWasSortedIntoFoldersBackInOrder) {
  WriteImages({"lobby/img9.png", "lobby/img11.png", "lab/img10.png"});
  ASSERT_OK_AND_ASSIGN(const Recording recording, OpenRecording(root()));
  EXPECT_THAT(Each(recording, &RecordedFrame::place), ElementsAre("lobby", "lab", "lobby"));
}

TEST_F(Layout, RefusesWhatIsNotARecordingWithTheCause) {
  EXPECT_TRUE(FailsWith(OpenRecording(root()), "no such file or folder"));
  EXPECT_TRUE(FailsWith(OpenRecording(Write("run.bag", "#ROSBAG")), "wayfix-bag"));
  EXPECT_TRUE(FailsWith(OpenRecording(root()), "holds no images"));
  WriteImages({"monday/rgb/1.png"});
  EXPECT_TRUE(FailsWith(OpenRecording(root()), "holds recordings and is not one"));
}

TEST_F(Layout, TellsRecordingsOfOneNameApartByTheirParents) {
  WriteImages({"may/cam/1.png", "june/cam/1.png", "june/cam/2.png"});
  ASSERT_OK_AND_ASSIGN(const auto both, OpenRecordings({root() / "may/cam", root() / "june/cam"}));
  EXPECT_EQ(both[0].name, "may/cam");
  EXPECT_EQ(both[1].name, "june/cam");
  EXPECT_TRUE(FailsWith(OpenRecordings({root() / "may/cam", root() / "may/cam/"}), "named twice"));
  ASSERT_OK_AND_ASSIGN(const auto photographs,
                       OpenRecordings({root() / "june/cam/1.png", root() / "june/cam/2.png"}));
  ASSERT_EQ(photographs.size(), 1);
  EXPECT_THAT(Each(photographs[0], &RecordedFrame::name), ElementsAre("1.png", "2.png"));
}

TEST_F(Layout, PairsRangeByNameAndLeavesGaps) {
  WriteImages({"rgb/1.jpg", "rgb/2.jpg", "depth/2.png"});
  ASSERT_OK_AND_ASSIGN(const Recording recording, OpenRecording(root()));
  EXPECT_EQ(recording.range_kind, RangeKind::kDepth);
  EXPECT_EQ(recording.frames[0].range, "");
  EXPECT_EQ(recording.frames[1].range, root() / "depth/2.png");
}

TEST_F(Layout, PairsRangeByOrderOnlyIfTheCountsAgree) {
  WriteImages({"rgb/a1.jpg", "rgb/a2.jpg", "right/b1.jpg"});
  EXPECT_TRUE(FailsWith(OpenRecording(root()), "has 1 images for 2 frames"));
  WriteImages({"right/b2.jpg"});
  EXPECT_EQ(OpenRecording(root())->frames[1].range, root() / "right/b2.jpg");
}

TEST_F(Layout, ReadsAPoseLineForEachFrame) {
  WriteImages({"rgb/1.jpg", "rgb/2.jpg"});
  Write("poses.txt", "# comment\r\n1305031229.564425 1 2 3 0 0 0.7071068 0.7071068\r\n\r\n7.5\r\n");
  ASSERT_OK_AND_ASSIGN(const Recording recording, OpenRecording(root()));
  EXPECT_EQ(recording.frames[0].capture_time, 1305031229564425us);
  EXPECT_TRUE(IsNear(*recording.frames[0].map_from_camera * cv::Vec3d(1, 0, 0), {1, 3, 3}));
  EXPECT_EQ(recording.frames[1].capture_time, 7500ms);
  EXPECT_FALSE(recording.frames[1].map_from_camera);
}

TEST_F(Layout, NamesTheLineOfABadPose) {
  WriteImages({"1.jpg"});
  for (const auto& [text, cause] : {
           std::pair("\n0 nan 0 0 0 0 0 1\n", R"(poses.txt: line 2: "nan" is not a finite number)"),
           {"0 0 0 0 0 0 0 0\n", "line 1: the quaternion's length is 0"},
           {"0 1 2 3\n", "line 1: it has 4 numbers"},
           {"14037152732 0 0 0 0 0 0 1\n", "could be in several units"},
           {"1\n2\n", "has 2 lines for 1 frames"},
       }) {
    Write("poses.txt", text);
    EXPECT_TRUE(FailsWith(OpenRecording(root()), cause));
  }
}

TEST_F(Layout, MatchesTumDepthAndPosesByTime) {
  Write("rgb.txt", "# file: 'rgbd_dataset_freiburg1_xyz.bag'\n1.00 rgb/a.png\n2.00 rgb/b.png\n");
  Write("depth.txt", "0.985 depth/x.png\n1.005 depth/y.png\n1.015 depth/z.png\n2.03 depth/w.png\n");
  Write("groundtruth.txt", "0.97 0 0 0 0 0 0 1\n1.01 4 0 0 0 0 0 -1\n3 9 0 0 0 0 0 1\n");
  ASSERT_OK_AND_ASSIGN(const Recording recording, OpenRecording(root()));
  EXPECT_EQ(recording.frames[0].range, root() / "depth/y.png");
  EXPECT_EQ(recording.range_unit, 0.0002);
  EXPECT_TRUE(IsNear(*recording.frames[0].map_from_camera * cv::Vec3d(0, 1, 0), {3, 1, 0}));
  EXPECT_EQ(recording.SentCalibration()->pinhole.fx, 517.3);
  // The depth image is 30 ms away, and tracking dropped out for two seconds.
  EXPECT_EQ(recording.frames[1].range, "");
  EXPECT_FALSE(recording.frames[1].map_from_camera);
}

std::string EurocSensor(double y_m) {
  return fmt::format(R"(%YAML:1.0
T_BS: {{cols: 4, rows: 4, data: [0, -1, 0, 0,  1, 0, 0, {},  0, 0, 1, 0,  0, 0, 0, 1]}}
resolution: [752, 480]
camera_model: pinhole
intrinsics: [450, 450, 376, 240] #fu, fv, cu, cv
distortion_model: radial-tangential
distortion_coefficients: [-0.28, 0.07, 0, 0]
)",
                     y_m);
}

TEST_F(Layout, ComposesEurocsCameraWithTheBodysPose) {
  for (const std::string camera : {"mav0/cam0", "mav0/cam1"}) {
    Write(camera + "/data.csv", "#timestamp [ns],filename\r\n1403715273262142976,a.png\r\n");
    Write(camera + "/sensor.yaml", EurocSensor(camera.ends_with('0') ? -0.05 : 0.06));
  }
  // The body is at (1, 2, 3), turned half way about z. The quaternion starts with w.
  Write("mav0/state_groundtruth_estimate0/data.csv", "#\n1403715273262142976,1,2,3,0,0,0,1,9,9\n");
  ASSERT_OK_AND_ASSIGN(const Recording recording, OpenRecording(root()));
  const RecordedFrame& frame = recording.frames[0];
  EXPECT_EQ(frame.capture_time, 1403715273262142976ns);
  EXPECT_EQ(frame.range, root() / "mav0/cam1/data/a.png");
  EXPECT_TRUE(IsNear(*frame.map_from_camera * cv::Vec3d(1, 0, 0), {1, 1.05, 3}));
  EXPECT_TRUE(recording.NeedsRectifying());
  EXPECT_NEAR(recording.SentCalibration()->baseline_m, 0.11, 1e-9);
  EXPECT_FALSE(recording.SentCalibration()->distorts());
}

TEST_F(Layout, PutsKittisColourCameraInAWorldWithZUp) {
  WriteImages({"sequences/07/image_2/000000.png", "sequences/07/image_3/000000.png"}, {1241, 376});
  Write("sequences/07/calib.txt",
        "P2: 700 0 600 42 0 700 180 0 0 0 1 0\n"
        "P3: 700 0 600 -336 0 700 180 0 0 0 1 0\n");
  Write("sequences/07/times.txt", "1.037359e-01\n");
  Write("poses/07.txt", "1 0 0 0  0 1 0 -2  0 0 1 10\n");
  ASSERT_OK_AND_ASSIGN(const Recording recording, OpenRecording(root() / "sequences/07"));
  EXPECT_EQ(recording.SentCalibration()->pinhole, (Pinhole{{1241, 376}, 700, 700, 600, 180}));
  EXPECT_NEAR(recording.SentCalibration()->baseline_m, 0.54, 1e-9);
  EXPECT_FALSE(recording.NeedsRectifying());
  EXPECT_EQ(recording.frames[0].capture_time, 103736us);
  // Ten metres ahead, two up, and 6 cm to the left of camera 0.
  EXPECT_TRUE(IsNear(recording.frames[0].map_from_camera->translation, {10, 0.06, 2}));

  WriteImages({"sequences/07/image_2/000000.png"}, {310, 94});
  EXPECT_TRUE(FailsWith(OpenRecording(root() / "sequences/07"), "not for images of 310x94"));
}

TEST_F(Layout, ReadsColdsPosesFromFileNames) {
  WriteImages({"std_cam/t1152903982.078005_x2.500000_y-0.250000_a1.570796.jpeg"});
  Write("localization/places.lst", "t1152903982.078005_x2.500000_y-0.250000_a1.570796.jpeg CR-A\n");
  ASSERT_OK_AND_ASSIGN(Recording recording, OpenRecording(root()));
  ASSERT_OK(AssignLabels({}, {&recording, 1}));
  const RecordedFrame& frame = recording.frames[0];
  EXPECT_EQ(frame.place, "CR-A");
  EXPECT_EQ(frame.capture_time, 1152903982078005us);
  EXPECT_TRUE(IsNear(*frame.map_from_camera * cv::Vec3d(0, 0, 1), {2.5, 0.75, 0}));
}

TEST_F(Layout, SendsADistortedCameraAsItIsUnlessItsImagesAreRectified) {
  WriteImages({"rgb/1.png"});
  Write("camera.yaml", RosCamera(-0.2));
  EXPECT_TRUE(OpenRecording(root())->SentCalibration()->distorts());
  EXPECT_FALSE(OpenRecording(root(), {.rectified = true})->SentCalibration()->distorts());

  WriteImages({"right/1.png"});
  EXPECT_TRUE(FailsWith(OpenRecording(root()), "add right.yaml"));
  Write("right.yaml", RosCamera(-0.2, 0.12));
  EXPECT_TRUE(OpenRecording(root())->NeedsRectifying());
  EXPECT_FALSE(OpenRecording(root(), {.rectified = true})->NeedsRectifying());
}

}  // namespace
}  // namespace wayfix::client
