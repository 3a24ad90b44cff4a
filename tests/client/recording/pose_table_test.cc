#include "client/recording/pose_table.h"

#include <gmock/gmock.h>

#include "tests/client/recording/recording_folder.h"

namespace wayfix::client {
namespace {

using ::testing::ElementsAre;
using testing::FailsWith;
using ::testing::HasSubstr;
using namespace std::chrono_literals;

// Each table has a camera at (1, 2, 3) whose x axis points along (0.28, 0.96, 0).
TEST(PoseTables, ReadAlikeHoweverTheyWereSaved) {
  for (const char* text : {
           "1700000000.5 1 2 3 0 0 0.6 0.8",
           "Run 3, Tuesday\n\ntimestamp,x,y,z,qx,qy,qz,qw\n1700000000.5,1,2,3,0,0,0.6,0.8,\n,,,\n",
           "\"1700000000.5\"\t\"1\"\t\"2\"\t\"3\"\t\"0\"\t\"0\"\t\"0.6\"\t\"0.8\"",
           "Time;X;Y;Z;QX;QY;QZ;QW\n1700000000,5;1;2;3;0;0;0,6;0,8",
           "1700000000,5 1 2 3 0 0 0,6 0,8",
           "  1700000000.5,  1 2 3,\t0 0 0.6 0.8",
           "# timestamp x y z qw qx qy qz\n1700000000.5 1 2 3 0.8 0 0 0.6",
           "# Columns: time [s] tx ty tz qw qx qy qz\n# z is up\n1700000000.5 1 2 3 0.8 0 0 0.6",
           ("#timestamp [ns], p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], "
            "q_RS_y [], q_RS_z [], v_RS_R_x [m s^-1]\n1700000000500000000,1,2,3,0.8,0,0,0.6,9"),
           ("%time,field.header.stamp,field.header.frame_id,field.pose.position.x,"
            "field.pose.position.y,field.pose.position.z,field.pose.orientation.x,"
            "field.pose.orientation.y,field.pose.orientation.z,field.pose.orientation.w\n"
            "1700000000600000000,1700000000500000000,map,1,2,3,0,0,0.6,0.8"),
           ",qw,qx,qy,qz,posX,posY,posZ,sec,nanosec\n0,0.8,0,0,0.6,1,2,3,1700000000,500000000",
           "1700000000500000000.000000 1 2 3 0 0 0.6 0.8 0.99",
           "1700000000500 1 2 3 0 0 0.6 0.8",
           "1700000000.5 0.28 -0.96 0 1 0.96 0.28 0 2 0 0 1 3",
       }) {
    SCOPED_TRACE(text);
    ASSERT_OK_AND_ASSIGN(const PoseTable table, ParsePoseTable(text));
    ASSERT_EQ(table.lines.size(), 1);
    EXPECT_EQ(table.lines[0].time, 1700000000500ms);
    EXPECT_TRUE(IsNear(*table.lines[0].pose * cv::Vec3d(1, 0, 0), {1.28, 2.96, 3}));
  }
}

TEST(PoseTables, FindTheUnitOfAClockThatStartedAtBoot) {
  EXPECT_EQ(ParsePoseTable("0\n200000000\n400000000")->lines[1].time, 200ms);
  EXPECT_EQ(ParsePoseTable("time_us\n0\n33000")->lines[1].time, 33ms);
  EXPECT_TRUE(FailsWith(ParsePoseTable("0\n33000\n66000"), "could be in several units"));
}

TEST(PoseTables, NameUnusedColumnsAndRefuseUnclearOnes) {
  EXPECT_THAT(ParsePoseTable("t,x,y,z,qx,qy,qz,qw,speed\n0,1,2,3,0,0,0,1,9")->notes,
              ElementsAre(HasSubstr("not used: speed")));
  for (const auto& [text, cause] : {
           std::pair("t,x,y,z,roll,pitch,yaw\n0,1,2,3,0,0,0", "line 1: the header has no qx"),
           {"t,x,y,z,q0,q1,q2,q3\n0,1,2,3,1,0,0,0", "the header has no qx"},
           {"t,x,y,z,qx,qy,qz,qw,pos_x\n0,1,2,3,0,0,0,1,5", R"(both "x" and "pos_x" could be x)"},
           {"# rotations are (qw, qx, qy, qz)\n0 1 2 3 1 0 0 0", "line 1 puts qw first"},
           {"x,y,z,qx,qy,qz,qw\n0,1,2,3,0,0,0,1", "7 titles for 8 columns"},
       }) {
    EXPECT_TRUE(FailsWith(ParsePoseTable(text), cause));
  }
}

class Pairing : public RecordingFolder {
 protected:
  // Each frame's x, or -1 where it has no pose.
  std::vector<double> Positions(PoseField field, const RecordingOptions& options = {}) const {
    const absl::StatusOr<Recording> recording = OpenRecording(root(), options);
    EXPECT_OK(recording.status());
    std::vector<double> positions;
    for (const RecordedFrame& frame : recording.value_or(Recording()).frames) {
      positions.push_back(frame.*field ? std::round((frame.*field)->translation[0] * 100) / 100
                                       : -1);
    }
    return positions;
  }

  void WritePoses(const char* name,
                  std::initializer_list<std::pair<double, double>> times_and_xs) const {
    std::string text;
    for (const auto& [time, x] : times_and_xs) text += fmt::format("{} {} 0 0 0 0 0 1\n", time, x);
    Write(name, text);
  }

  static constexpr PoseField kPose = &RecordedFrame::map_from_camera;
  static constexpr PoseField kOdometry = &RecordedFrame::odom_from_camera;
};

TEST_F(Pairing, GivesKeyFramesTheirPosesAndMakesNoneUp) {
  WriteImages({"1.000.png", "2.000.png", "3.000.png"});
  WritePoses("poses.txt", {{1, 10}, {3.005, 30}});
  EXPECT_THAT(Positions(kPose), ElementsAre(10, -1, 30));
  EXPECT_THAT(OpenRecording(root())->notes, ElementsAre(HasSubstr("1 of the 3 frames")));
}

TEST_F(Pairing, GoesByTimeEvenWhereTheCountsAgree) {
  WriteImages({"a.png", "b.png", "c.png"});
  Write("times.txt", "1\n2\n3\n");
  WritePoses("odometry.txt", {{1.5, 15}, {2.5, 25}, {3.5, 35}});
  EXPECT_THAT(Positions(kOdometry), ElementsAre(-1, 20, 30));
}

TEST_F(Pairing, TakesTheFramesTimesFromEitherTable) {
  WriteImages({"a.png", "b.png", "c.png"});
  WritePoses("odometry.txt", {{1, 10}, {2, 20}, {3, 30}});
  WritePoses("poses.txt", {{2, 7}});
  EXPECT_THAT(Positions(kPose), ElementsAre(-1, 7, -1));
  WritePoses("poses.txt", {{1, 10}, {2, 20}, {3, 30}});
  WritePoses("odometry.txt", {{0.5, 0}, {1.5, 1}, {2.5, 2}, {3.5, 3}});
  EXPECT_THAT(Positions(kOdometry), ElementsAre(0.5, 1.5, 2.5));
}

TEST_F(Pairing, NamesAnotherClockAndTakesItsOffset) {
  WriteImages({"1.000.png", "2.000.png", "3.000.png"});
  WritePoses("poses.txt", {{101, 10}, {103, 30}});
  EXPECT_TRUE(
      FailsWith(OpenRecording(root()), "from 101.000 to 103.000 s, but the frames' from 1.000"));
  EXPECT_THAT(Positions(kPose, {.time_offset_s = 100}), ElementsAre(10, -1, 30));
}

TEST_F(Pairing, ObeysAHeadersFramesUnitAndOrderOnce) {
  WriteImages({"01.png", "02.png"});
  Write("poses.txt", "file,x_mm,y_mm,z_mm,qw,qx,qy,qz\n02.png,500,0,0,1,0,0,0\n");
  const RecordingOptions repeated = {.pose_convention = {.w_first = true}, .pose_unit_m = 0.001};
  EXPECT_THAT(Positions(kPose), ElementsAre(-1, 0.5));
  EXPECT_EQ(OpenRecording(root(), repeated)->frames[1].map_from_camera,
            OpenRecording(root())->frames[1].map_from_camera);
}

}  // namespace
}  // namespace wayfix::client
