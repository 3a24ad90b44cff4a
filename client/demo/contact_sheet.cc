#include "client/demo/contact_sheet.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include <fmt/core.h>
#include <opencv2/imgproc.hpp>

#include "client/demo/pass_report.h"
#include "common/eight_bit.h"

namespace wayfix::client {
namespace {

constexpr int kColumns = 3;
constexpr int kTileWidth = 480;
constexpr int kCaptionHeight = 30;
constexpr int kGap = 8;
constexpr double kMostOverlap = 0.2;

const cv::Scalar kPaper(30, 26, 24);
const cv::Scalar kInk(240, 240, 240);
const cv::Scalar kFaint(170, 165, 160);
const cv::Scalar kGreen(110, 230, 80);
const cv::Scalar kAmber(40, 190, 255);

// Returns where the text ends.
cv::Point Write(cv::Mat& image, const std::string& text, cv::Point baseline, double scale,
                const cv::Scalar& color) {
  cv::putText(image, text, baseline, cv::FONT_HERSHEY_DUPLEX, scale, color, 1, cv::LINE_AA);
  return baseline +
         cv::Point(cv::getTextSize(text, cv::FONT_HERSHEY_DUPLEX, scale, 1, nullptr).width, 0);
}

cv::Rect ToRect(const v1::Box& box) { return {box.x(), box.y(), box.width(), box.height()}; }

// The few that can be told apart: new ones first, then the best matches, each mostly in the clear.
std::vector<v1::LandmarkReport> ChooseLegible(const v1::Result& result) {
  std::vector<v1::LandmarkReport> ranked(result.landmarks().begin(), result.landmarks().end());
  std::ranges::stable_sort(ranked, std::greater(), [](const v1::LandmarkReport& landmark) {
    return std::pair(landmark.event() == v1::LandmarkReport::EVENT_ADDED, landmark.score());
  });
  std::vector<v1::LandmarkReport> chosen;
  for (const v1::LandmarkReport& landmark : ranked) {
    const auto overlaps = [a = ToRect(landmark.box())](const v1::LandmarkReport& other) {
      const cv::Rect b = ToRect(other.box());
      return (a & b).area() > kMostOverlap * std::min(a.area(), b.area());
    };
    if (std::ranges::none_of(chosen, overlaps)) chosen.push_back(landmark);
  }
  return chosen;
}

void DrawLandmark(const v1::LandmarkReport& landmark, double scale, cv::Mat& picture) {
  const v1::Box& box = landmark.box();
  const cv::Rect area(cv::Point(cv::Point2d(box.x(), box.y()) * scale),
                      cv::Size(cv::Size2d(box.width(), box.height()) * scale));
  const cv::Scalar& color = landmark.event() == v1::LandmarkReport::EVENT_ADDED ? kAmber : kGreen;
  const std::string id = std::to_string(landmark.id());
  cv::rectangle(picture, area, color, 2);
  cv::rectangle(picture, cv::Rect(area.x, area.y, 6 + 8 * std::ssize(id), 14), color, cv::FILLED);
  Write(picture, id, area.tl() + cv::Point(2, 11), 0.4, kPaper);
}

void DrawCaption(const v1::Result& result, cv::Mat caption) {
  const bool localized = result.status() == v1::STATUS_LOCALIZED;
  const cv::Point end = Write(caption, Answer(result), {2, 21}, 0.6, localized ? kInk : kAmber);
  std::string evidence;
  if (localized && !result.candidates().empty()) {
    evidence = fmt::format("  {:.0f}%", 100 * result.candidates(0).probability());
  }
  if (result.has_pose()) {
    const v1::Vector3& position = result.pose().position();
    evidence += fmt::format("  at ({:.2f}, {:.2f}) m", position.x(), position.y());
  }
  Write(caption, evidence, end, 0.5, kFaint);
}

// Fits the frame into `area`, keeping its shape.
void DrawFrame(const AnsweredFrame& frame, const cv::Mat& area) {
  const double scale =
      std::min(1.0 * area.cols / frame.image.cols, 1.0 * area.rows / frame.image.rows);
  const cv::Size size(std::clamp(cvRound(frame.image.cols * scale), 1, area.cols),
                      std::clamp(cvRound(frame.image.rows * scale), 1, area.rows));
  cv::Mat picture = ToEightBits(frame.image, size).clone();
  if (picture.channels() != 3) {
    cv::cvtColor(picture, picture,
                 picture.channels() == 1 ? cv::COLOR_GRAY2BGR : cv::COLOR_BGRA2BGR);
  }
  for (const v1::LandmarkReport& landmark : ChooseLegible(frame.result)) {
    DrawLandmark(landmark, scale, picture);
  }
  picture.copyTo(area(cv::Rect({0, 0}, size)));
}

}  // namespace

cv::Mat3b DrawContactSheet(const std::vector<AnsweredFrame>& frames) {
  const cv::Size first = frames.front().image.size();
  const int height = std::clamp(kTileWidth * first.height / first.width, 60, kTileWidth);
  const cv::Size pitch(kTileWidth + kGap, height + kCaptionHeight + kGap);
  const int count = static_cast<int>(frames.size());
  const int rows = (count + kColumns - 1) / kColumns;
  cv::Mat sheet(rows * pitch.height + kCaptionHeight + kGap,
                std::min(count, kColumns) * pitch.width + kGap, CV_8UC3, kPaper);
  for (int i = 0; i < count; ++i) {
    const cv::Point corner(kGap + i % kColumns * pitch.width, kGap + i / kColumns * pitch.height);
    DrawFrame(frames[i], sheet(cv::Rect(corner.x, corner.y, kTileWidth, height)));
    DrawCaption(frames[i].result,
                sheet(cv::Rect(corner.x, corner.y + height, kTileWidth, kCaptionHeight)));
  }
  cv::Point end = Write(sheet, "Landmarks (those that overlap a better one are left out):  ",
                        {kGap + 2, sheet.rows - 14}, 0.5, kFaint);
  end = Write(sheet, "recognised  ", end, 0.5, kGreen);
  Write(sheet, "added", end, 0.5, kAmber);
  return sheet;
}

}  // namespace wayfix::client
