#include "client/recording/frame_loader.h"

#include <array>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/videoio.hpp>

#include "client/recording/image_file.h"
#include "tests/client/recording/recording_folder.h"

namespace wayfix::client {
namespace {

using testing::FailsWith;
using namespace std::string_literals;

class Loader : public RecordingFolder {
 protected:
  absl::StatusOr<v1::Frame> LoadFirst(const RecordingOptions& options = {}) const {
    ASSIGN_OR_RETURN(const Recording recording, OpenRecording(root(), options));
    return FrameLoader(recording).Load(0);
  }
};

cv::Mat3b Noise(cv::Size size) {
  cv::Mat3b image(size);
  cv::RNG(1).fill(image, cv::RNG::UNIFORM, 0, 256);
  return image;
}

std::string Encode(const std::string& extension, const cv::Mat& image) {
  std::vector<uchar> bytes;
  cv::imencode(extension, image, bytes);
  return {bytes.begin(), bytes.end()};
}

TEST_F(Loader, SendsAnUprightJpegByteForByteAndNeverItsPose) {
  const std::string jpeg = WithOrientation(EncodeJpeg(Noise({16, 8})), 1);
  Write("a.JPG", jpeg);
  Write("poses.txt", "2.5 1 2 3 0 0 0 1\n");
  ASSERT_OK_AND_ASSIGN(const v1::Frame frame, LoadFirst());
  EXPECT_EQ(frame.image().data(), jpeg);
  EXPECT_EQ(frame.source(), "walk/a.JPG");
  EXPECT_EQ(frame.capture_time().nanos(), 500'000'000);
  EXPECT_FALSE(frame.has_pose_belief());
}

TEST_F(Loader, SendsOdometryAndTakesItsTimes) {
  WriteImages({"a.png"});
  Write("odometry.txt", "2.5 1 2 3 0 0 0 1\n");
  ASSERT_OK_AND_ASSIGN(const v1::Frame frame, LoadFirst());
  EXPECT_EQ(frame.capture_time().nanos(), 500'000'000);
  EXPECT_EQ(frame.odom_from_base().position().y(), 2);
  EXPECT_FALSE(frame.has_pose_belief());
}

TEST_F(Loader, TurnsEveryExifOrientationAsOpenCvDoes) {
  for (char orientation = 1; orientation <= 8; ++orientation) {
    cv::Mat1b grey;
    cv::extractChannel(Noise({16, 8}), grey, 0);
    const auto path = Write("a.jpg", WithOrientation(EncodeJpeg(grey), orientation));
    ASSERT_OK_AND_ASSIGN(const cv::Mat turned, ReadImageFile(path));
    EXPECT_LE(cv::norm(turned, cv::imread(path, cv::IMREAD_GRAYSCALE), cv::NORM_INF), 2)
        << +orientation;
  }
}

TEST_F(Loader, TurnsAPngByItsExifChunk) {
  const std::string png = EncodePng(Noise({16, 8}));
  constexpr std::size_t kAfterHeader = 33;
  Write("a.png", png.substr(0, kAfterHeader) + "\0\0\0\x1a"s + "eXIf" + OrientationTag(6) + "CRC!" +
                     png.substr(kAfterHeader));
  ASSERT_OK_AND_ASSIGN(const v1::Frame frame, LoadFirst());
  EXPECT_EQ(frame.image().width(), 8);
  EXPECT_EQ(frame.image().height(), 16);
}

TEST_F(Loader, SendsOtherFormatsAsTheirExactPixels) {
  const cv::Mat3b image = Noise({5, 3});
  for (const std::string extension : {".ppm", ".bmp", ".tiff", ".webp"}) {
    const auto path = Write("a" + extension, Encode(extension, image));
    ASSERT_OK_AND_ASSIGN(const v1::Frame frame, LoadFirst());
    EXPECT_EQ(frame.image().encoding(), "bgr8");
    EXPECT_EQ(frame.image().data(), std::string(image.ptr<char>(), 45)) << extension;
    std::filesystem::remove(path);
  }
}

TEST_F(Loader, NamesWhatIsWrongWithAFile) {
  for (const auto& [content, cause] : {std::pair("", "is empty"),
                                       {"not a picture", "not an image"},
                                       {"Pf\n2 2\n-1\nabcd", "PFM is cut short"},
                                       {"Pf\n90000 90000\n-1\n", "megapixels"}}) {
    Write("a.png", content);
    EXPECT_TRUE(FailsWith(LoadFirst(), cause));
  }
}

TEST_F(Loader, ReadsPfmFromTheBottomRowAndIgnoresItsScale) {
  WriteImages({"rgb/a.png"}, {1, 2});
  const auto bytes = [](std::array<float, 2> rows) {
    return std::string(reinterpret_cast<const char*>(rows.data()), sizeof rows);
  };
  Write("disparity/a.pfm", "Pf\n1 2\n-0.003922\n" + bytes({40.5F, 12.25F}));
  ASSERT_OK_AND_ASSIGN(const v1::Frame frame, LoadFirst());
  EXPECT_EQ(frame.range().kind(), v1::Range::KIND_DISPARITY);
  EXPECT_EQ(frame.range().unit(), 1);
  EXPECT_EQ(frame.range().image().data(), bytes({12.25F, 40.5F}));
}

TEST_F(Loader, GivesRangeTheUsualUnitOfItsTypeUnlessTold) {
  WriteImages({"rgb/a.png"});
  const std::string deep = EncodePng(cv::Mat1w(6, 8, 2560));
  Write("disparity/a.png", deep);
  EXPECT_EQ(LoadFirst()->range().unit(), 1.0 / 256);
  EXPECT_EQ(LoadFirst({.range_unit = 0.0625})->range().unit(), 0.0625);
  Write("depth/a.png", deep);
  EXPECT_EQ(LoadFirst()->range().unit(), 0.001);
  WriteImages({"depth/a.png"});
  EXPECT_TRUE(FailsWith(LoadFirst(), "the range image: it has 8 bits"));
}

TEST_F(Loader, ReadsAVideosFramesInAnyOrder) {
  const auto path = Write("drive.avi", "");
  cv::VideoWriter writer(path, cv::VideoWriter::fourcc('M', 'J', 'P', 'G'), 10, {64, 48});
  for (int i = 0; i < 6; ++i) writer << cv::Mat3b(48, 64, cv::Vec3b::all(40 * i));
  writer.release();

  ASSERT_OK_AND_ASSIGN(Recording recording, OpenRecording(path));
  KeepEvery(2, recording);
  ASSERT_EQ(recording.frames.size(), 3);
  EXPECT_EQ(recording.Source(recording.frames[1]), "drive.avi/000002");
  EXPECT_EQ(recording.frames[1].capture_time, std::chrono::milliseconds(200));
  FrameLoader loader(recording);
  for (const int index : {2, 1, 1})
    EXPECT_NEAR(cv::mean(*loader.LoadPixels(index))[0], 80 * index, 4);
  EXPECT_TRUE(FailsWith(OpenRecording(Write("cut.mp4", "moov")), "a video that can be read"));
}

}  // namespace
}  // namespace wayfix::client
