#include "client/recording/calibration_file.h"

#include <map>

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

absl::StatusOr<Rig> ReadYamlCalibration(const std::filesystem::path& path,
                                        const std::filesystem::path& right = {}) {
  Notes notes;
  return ReadCalibration(right.empty() ? std::vector{path} : std::vector{path, right}, std::nullopt,
                         notes);
}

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

// A recording of one 640x480 frame, calibrated by a file that OpenCV wrote.
class OpenCvCalibration : public RecordingFolder {
 protected:
  using Matrices = std::map<std::string, cv::Mat>;

  absl::StatusOr<Recording> Open(const std::string& name, const Matrices& matrices,
                                 const std::map<std::string, int>& numbers = {}) const {
    WriteImages({"1.png"}, {640, 480});
    cv::FileStorage storage(name, cv::FileStorage::WRITE | cv::FileStorage::MEMORY);
    for (const auto& [key, matrix] : matrices) storage << key << matrix;
    for (const auto& [key, number] : numbers) storage << key << number;
    return OpenRecording(root(),
                         {.calibration = {Write("../" + name, storage.releaseAndGetString())}});
  }

  const cv::Mat matrix_ = cv::Mat1d({3, 3}, {500, 0, 320, 0, 510, 240, 0, 0, 1});
  const cv::Mat five_ = cv::Mat1d({1, 5}, {-0.3, 0.1, 0, 0, 0.01});
  const cv::Mat four_ = five_.colRange(0, 4).clone();
};

TEST_F(OpenCvCalibration, KeepsItsDistortionInEveryFormatAndSpelling) {
  for (const char* name : {"c.yaml", "c.xml", "c.json"}) {
    for (const auto& [matrix, lens] : {std::pair("camera_matrix", "dist_coeffs"),
                                       {"cameraMatrix", "distCoeffs"},
                                       {"K", "D"},
                                       {"mtx", "dist"}}) {
      SCOPED_TRACE(fmt::format("{} {}", name, lens));
      ASSERT_OK_AND_ASSIGN(const Recording recording,
                           Open(name, {{matrix, matrix_}, {lens, five_}}));
      EXPECT_EQ(recording.rig->left.raw.pinhole, (Pinhole{{640, 480}, 500, 510, 320, 240}));
      EXPECT_THAT(recording.rig->left.raw.distortion, ElementsAre(-0.3, 0.1, 0, 0, 0.01));
    }
  }
}

TEST_F(OpenCvCalibration, MustSayWhichLensFourCoefficientsAreFor) {
  const Matrices matrices = {{"K", matrix_}, {"D", four_}};
  EXPECT_TRUE(FailsWith(Open("c.yaml", matrices), "as both a fisheye's and an ordinary lens's"));
  EXPECT_EQ(Open("c.yaml", matrices, {{"fisheye_model", 1}})->rig->left.raw.lens,
            Lens::kEquidistant);
  EXPECT_EQ(Open("c.xml", matrices, {{"fisheye_model", 0}})->rig->left.raw.lens,
            Lens::kRadialTangential);
}

TEST_F(OpenCvCalibration, DropsOnlyATailOfZeros) {
  cv::Mat1d fourteen(1, 14, 0.0);
  fourteen(0) = -0.3;
  EXPECT_EQ(Open("c.yaml", {{"K", matrix_}, {"D", fourteen}})->rig->left.raw.distortion.size(), 8);
  fourteen(13) = 0.01;
  EXPECT_TRUE(
      FailsWith(Open("c.yaml", {{"K", matrix_}, {"D", fourteen}}), "14 distortion coefficients"));
}

TEST_F(OpenCvCalibration, RefusesOrNamesTheKeysThatItDoesNotRead) {
  EXPECT_TRUE(
      FailsWith(Open("c.yaml", {{"K", matrix_}, {"lens", five_}}), "lens is not a known key"));
  EXPECT_TRUE(FailsWith(Open("c.yaml", {{"K", matrix_}}, {{"k1", 1}}), "k1 is not a known key"));
  EXPECT_THAT(Open("c.yaml", {{"K", matrix_}}, {{"depth_scale", 5000}, {"board_width", 9}})->notes,
              ElementsAre(::testing::EndsWith("are not used: depth_scale")));
}

TEST_F(OpenCvCalibration, RefusesASizeThatDoesNotFitTheMatrix) {
  const auto with_size = [&](int width, int height, int cropped = 0) {
    return Open("c.yaml", {{"K", matrix_}},
                {{"image_width", width}, {"image_height", height}, {"cropped", cropped}});
  };
  EXPECT_TRUE(FailsWith(with_size(2560, 1920), "would fit about 640x480"));
  EXPECT_TRUE(FailsWith(with_size(1280, 720), "would fit about 640x480"));
  EXPECT_TRUE(FailsWith(with_size(480, 640), "would fit about 640x480"));
  EXPECT_OK(with_size(2560, 1920, /*cropped=*/1).status());
  EXPECT_TRUE(FailsWith(Open("c.yaml", {{"K", matrix_.t()}}), "K is transposed"));
  const cv::Mat off_centre = cv::Mat1d({3, 3}, {500, 0, 320, 0, 500, -40, 0, 0, 1});
  EXPECT_OK(Open("c.yaml", {{"K", off_centre}}).status());
}

TEST_F(OpenCvCalibration, ReadsAPairWhoseBaselineIsInMetres) {
  const auto with_baseline = [&](double baseline) {
    return Open("c.yml", {{"M1", matrix_},
                          {"D1", five_},
                          {"M2", matrix_},
                          {"D2", five_},
                          {"R", cv::Mat1d::eye(3, 3)},
                          {"T", cv::Mat1d({3, 1}, {-baseline, 0, 0})}});
  };
  ASSERT_OK_AND_ASSIGN(const Recording recording, with_baseline(0.06));
  EXPECT_NEAR(recording.rig->baseline_m, 0.06, 1e-9);
  EXPECT_TRUE(FailsWith(with_baseline(60), "must be in metres"));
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
