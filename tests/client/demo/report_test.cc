#include <gmock/gmock.h>

#include "client/demo/contact_sheet.h"
#include "client/demo/pass_report.h"

namespace wayfix::client {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

v1::Result In(const std::string& place) {
  v1::Result result;
  result.set_status(place.empty() ? v1::STATUS_UNKNOWN_PLACE : v1::STATUS_LOCALIZED);
  result.set_place(place);
  return result;
}

v1::LandmarkReport& Report(v1::Result& result, uint64_t id, v1::LandmarkReport::Event event) {
  v1::LandmarkReport& landmark = *result.add_landmarks();
  landmark.set_id(id);
  landmark.set_event(event);
  return landmark;
}

Recording Labelled(const std::vector<std::string>& places) {
  Recording recording;
  for (const std::string& place : places) {
    recording.frames.push_back({.name = std::to_string(recording.frames.size()) + ".jpg",
                                .map_from_camera = Rigid3(),
                                .place = place});
  }
  return recording;
}

TEST(PassReport, SetsAnswersBesideTheLabelsAndCountsOnlyTheRightOnes) {
  const Recording recording = Labelled({"hall", "hall", "hall", "lab"});
  std::vector<v1::Result> results = {In("lab"), In("hall"), In("hall"), In("")};
  Report(results[0], 7, v1::LandmarkReport::EVENT_ADDED);
  Report(results[1], 7, v1::LandmarkReport::EVENT_RECOGNIZED);
  Report(results[2], 7, v1::LandmarkReport::EVENT_RECOGNIZED);
  results[1].mutable_pose()->mutable_position()->set_x(0.025);

  EXPECT_THAT(DescribeStretches(recording, results),
              AllOf(ContainsRegex("0.jpg +3 +hall +hall x 2, lab x 1 +2 +1"),
                    ContainsRegex("3.jpg +1 +lab +unknown place +0 +0")));
  EXPECT_THAT(DescribeTotals(recording, results),
              AllOf(HasSubstr("3 of 4 frames localized, 2 in the labelled place"),
                    HasSubstr("1 added, 2 sightings of 1 landmark"),
                    HasSubstr("1 verified, median error 2.5 cm")));
}

TEST(PassReport, ClaimsNoAccuracyWithoutLabelsAndPrintsNoEscapes) {
  const Recording recording = Labelled({"", ""});
  const std::vector<v1::Result> results(2, In("\x1b[2Jhall"));

  EXPECT_THAT(DescribeTotals(recording, results), HasSubstr("2 of 2 frames localized\n"));
  EXPECT_THAT(DescribeStretches(recording, results),
              AllOf(HasSubstr("hall"), Not(HasSubstr("\x1b"))));
}

TEST(ContactSheet, ScalesBoxesWithAFrameOfAnyType) {
  AnsweredFrame frame{cv::Mat(480, 960, CV_16UC1, 1000), In("hall")};
  v1::Box& box = *Report(frame.result, 1, v1::LandmarkReport::EVENT_RECOGNIZED).mutable_box();
  box.set_x(200);
  box.set_width(400);
  box.set_height(400);

  const cv::Mat3b sheet = DrawContactSheet({frame, {cv::Mat(900, 1, CV_8UC4, 0.0), In("")}});

  // The tile is half the frame's size, and starts 8 pixels in.
  EXPECT_EQ(sheet(100, 8 + 100), cv::Vec3b(110, 230, 80));
  EXPECT_EQ(sheet(100, 8 + 200), cv::Vec3b(255, 255, 255));
}

}  // namespace
}  // namespace wayfix::client
