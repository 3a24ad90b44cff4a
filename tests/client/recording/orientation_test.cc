#include <libheif/heif_cxx.h>

#include <cstring>

#include <gmock/gmock.h>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

#include "client/recording/frame_loader.h"
#include "common/wire/convert.h"
#include "tests/client/recording/recording_folder.h"

namespace wayfix::client {
namespace {

using ::testing::ElementsAre;
using testing::FailsWith;
using ::testing::HasSubstr;
using Orientation = RecordingFolder;

cv::Point2d Centroid(const cv::Mat& image) {
  cv::Mat channel;
  cv::extractChannel(image, channel, 0);
  const cv::Moments blob = cv::moments(channel > 128, /*binaryImage=*/true);
  return {blob.m10 / blob.m00, blob.m01 / blob.m00};
}

cv::Point2d Project(const Calibration& camera, const cv::Vec3d& point) {
  std::vector<cv::Point2d> pixel;
  cv::projectPoints(std::vector{point}, cv::Vec3d(), cv::Vec3d(), camera.pinhole.Matrix(),
                    camera.distortion, pixel);
  return pixel[0];
}

// 64x48 and dark, with a bright square around (9.5, 5.5).
cv::Mat3b MarkedPicture() {
  cv::Mat3b picture(48, 64, cv::Vec3b::all(0));
  picture(cv::Rect(6, 2, 8, 8)) = cv::Vec3b::all(255);
  return picture;
}

TEST_F(Orientation, TurnsRangeCalibrationPoseAndOdometryWithThePicture) {
  const Calibration sensor = {{{640, 480}, 500, 520, 300, 250}, {}, {-0.2, 0, 0.03, -0.05, 0}};
  const cv::Vec3d point(0.8, -0.5, 2);
  cv::Mat1b picture(480, 640, uchar{0});
  cv::circle(picture, Project(sensor, point) * 16, 6 * 16, 255, cv::FILLED, cv::LINE_AA,
             /*shift=*/4);
  Write("depth/a.png", EncodePng(cv::Mat1w(picture)));
  Write("camera.yaml", "K: [500, 0, 300, 0, 520, 250, 0, 0, 1]\nD: [-0.2, 0, 0.03, -0.05, 0]");
  for (const char* table : {"poses.txt", "odometry.txt"}) Write(table, "0 0 0 0 0 0 0 1");
  for (const char orientation : {1, 3, 6, 8}) {
    SCOPED_TRACE(+orientation);
    Write("rgb/a.jpg", WithOrientation(EncodeJpeg(picture), orientation));
    ASSERT_OK_AND_ASSIGN(const Recording recording, OpenRecording(root()));
    ASSERT_OK_AND_ASSIGN(v1::Frame frame, FrameLoader(recording).Load(0));
    ASSERT_OK_AND_ASSIGN(const FrameData sent, TakeFrameData(frame));
    const RecordedFrame& recorded = recording.frames[0];
    const cv::Point2d expected =
        Project(*recording.SentCalibration(), recorded.map_from_camera->Inverse() * point);
    EXPECT_EQ(recording.SentCalibration()->pinhole.size.width, orientation > 4 ? 480 : 640);
    EXPECT_LT(cv::norm(Centroid(DecodeImage(sent.image, {})->pixels) - expected), 0.3);
    EXPECT_LT(cv::norm(Centroid(DecodeImage(sent.range->image, {})->pixels) - expected), 0.3);
    EXPECT_EQ(recorded.odom_from_camera, recorded.map_from_camera);
  }
}

TEST_F(Orientation, LeavesWhatWasMadeFromTheUprightPicture) {
  Write("rgb/a.jpg", WithOrientation(EncodeJpeg(cv::Mat1b(64, 48, 9)), 6));
  Write("depth/a.png", EncodePng(cv::Mat1w(48, 64, 9)));
  Write("camera.yaml", RosCamera());
  Write("poses.txt", "0 0 0 0 0 0 0 1");
  ASSERT_OK_AND_ASSIGN(const Recording recording, OpenRecording(root()));
  EXPECT_EQ(recording.SentCalibration()->pinhole.size, cv::Size(640, 480));
  EXPECT_EQ(recording.frames[0].map_from_camera, Rigid3());
  EXPECT_EQ(FrameLoader(recording).Load(0)->range().image().width(), 64);
}

TEST_F(Orientation, IsOneForACalibratedCameraAndNeverAMirror) {
  const std::string jpeg = EncodeJpeg(MarkedPicture());
  for (const char* name : {"a.jpg", "b.jpg"}) Write(name, WithOrientation(jpeg, 6));
  Write("c.jpg", WithOrientation(jpeg, 3));
  EXPECT_EQ(FrameLoader(*OpenRecording(root())).LoadPixels(2)->cols, 64);
  Write("camera.yaml", RosCamera());
  ASSERT_OK_AND_ASSIGN(const Recording recording, OpenRecording(root()));
  EXPECT_EQ(FrameLoader(recording).LoadPixels(2)->cols, 48);
  EXPECT_THAT(recording.notes, ElementsAre(HasSubstr("1 of 3 frames have another EXIF")));
  for (const char* name : {"a.jpg", "b.jpg"}) Write(name, WithOrientation(jpeg, 2));
  EXPECT_TRUE(FailsWith(OpenRecording(root()), "mirrors them"));
}

class Videos : public RecordingFolder {
 protected:
  // Four seconds.
  std::string Film(const std::string& name) const {
    const auto path = Write(name, "");
    cv::VideoWriter writer(path, cv::CAP_FFMPEG, cv::VideoWriter::fourcc('m', 'p', '4', 'v'), 10,
                           {64, 48});
    for (int i = 0; i < 40; ++i) {
      cv::Mat3b picture = MarkedPicture();
      cv::randu(picture.rowRange(16, 48), 0, 80);
      writer << picture;
    }
    writer.release();
    return *ReadFile(path);
  }
};

TEST_F(Videos, AreTurnedAsTheirTrackHeaderSays) {
  std::string mp4 = Film("a.mp4");
  const std::size_t matrix = mp4.rfind("tkhd") + 44;
  // A phone held upright writes the first. The numbers are a, b, c and d of ISO 14496-12.
  for (const auto& [turn, mark] : {std::pair(std::array{0, 1, -1, 0}, cv::Point2d(41.5, 9.5)),
                                   {{0, -1, 1, 0}, {5.5, 53.5}},
                                   {{-1, 0, 0, -1}, {53.5, 41.5}},
                                   {{1, 0, 0, 1}, {9.5, 5.5}}}) {
    for (int i = 0; i < 4; ++i) {
      const std::uint32_t fixed_point = __builtin_bswap32(turn[i] * 65536);
      std::memcpy(&mp4[matrix + 4 * (i + i / 2)], &fixed_point, 4);
    }
    ASSERT_OK_AND_ASSIGN(
        const Recording recording,
        OpenRecording(Write("a.mp4", mp4), {.calibration = {Write("c.yaml", RosCamera())}}));
    ASSERT_OK_AND_ASSIGN(const cv::Mat picture, FrameLoader(recording).LoadPixels(39));
    EXPECT_LT(cv::norm(Centroid(picture) - mark), 0.5) << mark;
    EXPECT_EQ(recording.SentCalibration()->pinhole.size, picture.size() * 10);
    EXPECT_EQ(recording.frames[39].capture_time, std::chrono::milliseconds(3900));
  }
}

TEST_F(Videos, FailIfTheyAreCutShort) {
  for (const char* name : {"a.mp4", "a.mkv", "a.avi", "a.ts"}) {
    SCOPED_TRACE(name);
    const std::string whole = Film(name);
    ASSERT_OK_AND_ASSIGN(const Recording recording, OpenRecording(root() / name));
    EXPECT_EQ(recording.frames.size(), 40);
    EXPECT_TRUE(FailsWith(OpenRecording(Write(name, whole.substr(0, whole.size() * 3 / 4 + 1))),
                          "cut short"));
  }
}

TEST_F(Orientation, AHeicIsReadAndTellsItsExifOrientation) {
  heif_init(nullptr);
  cv::Mat3b picture;
  cv::resize(MarkedPicture(), picture, {}, 2, 2, cv::INTER_NEAREST);
  heif::Image image;
  image.create(picture.cols, picture.rows, heif_colorspace_RGB, heif_chroma_interleaved_RGB);
  image.add_plane(heif_channel_interleaved, picture.cols, picture.rows, 8);
  int stride = 0;
  std::uint8_t* plane = image.get_plane(heif_channel_interleaved, &stride);
  picture.copyTo(cv::Mat(picture.size(), CV_8UC3, plane, stride));
  heif::Context context;
  heif::Encoder encoder(heif_compression_HEVC);
  heif::Context::EncodingOptions options;
  options.image_orientation = heif_orientation_rotate_90_cw;
  const std::string exif = OrientationTag(6);
  context.add_exif_metadata(context.encode_image(image, encoder, options), exif.data(),
                            exif.size());
  const auto path = Write("a.HEIC", "");
  context.write_to_file(path);

  Write("camera.yaml", RosCamera());
  ASSERT_OK_AND_ASSIGN(const Recording recording, OpenRecording(root()));
  ASSERT_OK_AND_ASSIGN(const cv::Mat upright, FrameLoader(recording).LoadPixels(0));
  EXPECT_LT(cv::norm(Centroid(upright) - cv::Point2d(83.5, 19.5)), 0.5);
  EXPECT_EQ(recording.SentCalibration()->pinhole.size, cv::Size(480, 640));
  Write("a.HEIC", ReadFile(path)->substr(0, 40));
  EXPECT_TRUE(FailsWith(FrameLoader(recording).Load(0), "the HEIC is cut short"));
}

}  // namespace
}  // namespace wayfix::client
