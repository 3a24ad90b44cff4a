#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <gtest/gtest.h>

#include "client/recording/recording.h"
#include "common/files.h"
#include "common/image_codec.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace wayfix::client {

// A test that lays a recording out on disk, in a folder called "walk".
class RecordingFolder : public ::testing::Test {
 protected:
  std::filesystem::path root() const { return folder_ / "walk"; }

  // `name` is relative to the recording.
  std::filesystem::path Write(const std::filesystem::path& name, std::string_view content) const {
    std::filesystem::path path = (root() / name).lexically_normal();
    std::filesystem::create_directories(path.parent_path());
    EXPECT_OK(WriteFile(path, content));
    return path;
  }

  void WriteImages(std::initializer_list<const char*> names, cv::Size size = {8, 6}) const {
    for (const char* name : names) Write(name, EncodePng(cv::Mat1b(size, 128)));
  }

 private:
  testing::TempFolder folder_;
};

inline std::vector<std::string> Each(const Recording& recording,
                                     std::string RecordedFrame::* field) {
  std::vector<std::string> values;
  values.reserve(recording.frames.size());
  for (const RecordedFrame& frame : recording.frames) values.push_back(frame.*field);
  return values;
}

inline ::testing::AssertionResult IsNear(const cv::Vec3d& actual, const cv::Vec3d& expected) {
  if (cv::norm(actual - expected) < 1e-4) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << actual << " is not " << expected;
}

// EXIF data from its TIFF header on.
inline std::string OrientationTag(char orientation) {
  using namespace std::string_literals;
  return "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + orientation + "\0\0\0\0\0\0"s;
}

inline std::string WithOrientation(const std::string& jpeg, char orientation) {
  using namespace std::string_literals;
  return jpeg.substr(0, 2) + "\xff\xe1\0\x22"s + "Exif\0\0"s + OrientationTag(orientation) +
         jpeg.substr(2);
}

// ROS's camera_info for a 640x480 camera with a focal length of 500.
inline std::string RosCamera(double k1 = 0, double baseline_m = 0) {
  return fmt::format(R"(image_width: 640
image_height: 480
camera_matrix: {{rows: 3, cols: 3, data: [500., 0, 320, 0, 500, 240, 0, 0, 1]}}
distortion_model: plumb_bob
distortion_coefficients: {{rows: 1, cols: 5, data: [{}, 0, 0, 0, 0]}}
rectification_matrix: {{rows: 3, cols: 3, data: [1, 0, 0, 0, 1, 0, 0, 0, 1]}}
projection_matrix: {{rows: 3, cols: 4, data: [500, 0, 320, {}, 0, 500, 240, 0, 0, 0, 1, 0]}}
)",
                     k1, -500 * baseline_m);
}

}  // namespace wayfix::client
