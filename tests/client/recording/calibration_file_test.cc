#include "client/recording/calibration_file.h"

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "tests/client/recording/recording_folder.h"

namespace wayfix::client {
namespace {

using ::testing::ElementsAre;
using testing::FailsWith;
using CalibrationFile = RecordingFolder;

std::string KalibrCamera(int number, std::string_view model, std::string_view more = "") {
  return fmt::format(R"(cam{}:
  camera_model: pinhole
  intrinsics: [400, 410, 320, 240]
  distortion_model: {}
  distortion_coeffs: [-0.1, 0.02,
    0.001, 0.002]
  resolution: [640, 480]
{})",
                     number, model, more);
}

TEST_F(CalibrationFile, TakesARosPairsBaselineFromTheRightProjection) {
  const auto left = Write("left.yaml", RosCamera(-0.2));
  const auto right = Write("right.yaml", RosCamera(-0.3, 0.12));
  ASSERT_OK_AND_ASSIGN(const Rig rig, ReadYamlCalibration(left, right));
  EXPECT_EQ(rig.left.raw.pinhole, (Pinhole{{640, 480}, 500, 500, 320, 240}));
  EXPECT_THAT(rig.right->raw.distortion, ElementsAre(-0.3, 0, 0, 0, 0));
  EXPECT_DOUBLE_EQ(rig.baseline_m, 0.12);
  EXPECT_TRUE(FailsWith(ReadYamlCalibration(right, left), "is this the left camera?"));
}

TEST_F(CalibrationFile, ReadsAKalibrFisheye) {
  ASSERT_OK_AND_ASSIGN(const Rig rig,
                       ReadYamlCalibration(Write("c.yaml", KalibrCamera(0, "equidistant"))));
  EXPECT_EQ(rig.left.raw.pinhole, (Pinhole{{640, 480}, 400, 410, 320, 240}));
  EXPECT_EQ(rig.left.raw.lens, Lens::kEquidistant);
  EXPECT_THAT(rig.left.raw.distortion, ElementsAre(-0.1, 0.02, 0.001, 0.002));
}

TEST_F(CalibrationFile, NamesWhatIsWrong) {
  const auto read = [&](const std::string& text) {
    return ReadYamlCalibration(Write("c.yaml", text));
  };
  const auto edited = [&](const char* from, const char* to) {
    return read(absl::StrReplaceAll(RosCamera(), {{from, to}}));
  };
  EXPECT_TRUE(FailsWith(read(""), "c.yaml: not a camera calibration"));
  EXPECT_TRUE(FailsWith(read("a: 1\nb: [1,\n"), "c.yaml: line "));
  EXPECT_TRUE(FailsWith(read(KalibrCamera(0, "fov")), R"(cam0: distortion_model is "fov")"));
  EXPECT_TRUE(FailsWith(read("cam0: {camera_model: omni}"), R"(camera_model is "omni")"));
  EXPECT_TRUE(FailsWith(edited("image_height", "height"), "image_height is missing"));
  EXPECT_TRUE(FailsWith(edited("500., 0,", "500.,"), "camera_matrix has 8 numbers; must have 9"));
  EXPECT_TRUE(FailsWith(edited("500.", "five"), "camera_matrix holds something other"));
  EXPECT_TRUE(FailsWith(edited("500.", "0"), "focal lengths"));
}

// Draws a point as the raw camera sees it, and finds it again in the rectified image.
cv::Point2d FindRectified(const RigCamera& camera, const cv::Vec3d& point) {
  const Calibration& raw = camera.raw;
  const std::vector<cv::Vec3d> points = {point};
  std::vector<cv::Point2d> pixel;
  if (raw.lens == Lens::kEquidistant) {
    cv::fisheye::projectPoints(points, pixel, cv::Vec3d(), cv::Vec3d(), raw.pinhole.Matrix(),
                               raw.distortion);
  } else {
    cv::projectPoints(points, cv::Vec3d(), cv::Vec3d(), raw.pinhole.Matrix(), raw.distortion,
                      pixel);
  }
  cv::Mat1b image(raw.pinhole.size, 0);
  cv::circle(image, pixel[0] * 16, 4 * 16, 255, cv::FILLED, cv::LINE_AA, /*shift=*/4);
  const cv::Moments blob = cv::moments(*Rectifier(camera).Rectify(image));
  return {blob.m10 / blob.m00, blob.m01 / blob.m00};
}

TEST_F(CalibrationFile, RectifiesAPairSoThatDisparityGivesThePoint) {
  // The right camera is 20 cm away, a little high, and rolled.
  const Rigid3 right_from_left{{0.9998, -0.02, 0, 0.02, 0.9998, 0, 0, 0, 1}, {-0.2, 0.01, 0}};
  const char* transform =
      "  T_cn_cnm1: [[0.9998, -0.02, 0, -0.2], [0.02, 0.9998, 0, 0.01], [0, 0, 1, 0], [0, 0, 0, "
      "1]]";
  for (const char* model : {"radtan", "equidistant"}) {
    SCOPED_TRACE(model);
    ASSERT_OK_AND_ASSIGN(
        const Rig rig, ReadYamlCalibration(Write(
                           "c.yaml", KalibrCamera(0, model) + KalibrCamera(1, model, transform))));
    const cv::Vec3d point(0.8, -0.5, 2);
    const cv::Point2d left = FindRectified(rig.left, point);
    const cv::Point2d right = FindRectified(*rig.right, right_from_left * point);
    EXPECT_NEAR(left.y, right.y, 0.3);
    const double depth_m = rig.left.rectified.fx * rig.baseline_m / (left.x - right.x);
    const cv::Vec3d found =
        rig.left.rectified_from_raw.t() * rig.left.rectified.Lift(left, depth_m);
    EXPECT_LT(cv::norm(found - point), 0.02);
  }
}

}  // namespace
}  // namespace wayfix::client
