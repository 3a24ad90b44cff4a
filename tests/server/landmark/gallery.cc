#include "tests/server/landmark/gallery.h"

#include <map>

#include <opencv2/imgproc.hpp>

#include "server/landmark/affine.h"
#include "tests/support/photographs.h"

namespace wayfix::testing {
namespace {

cv::Mat3b PictureOf(const Exhibit& exhibit) {
  static std::map<std::pair<std::string, int>, cv::Mat3b> pictures;
  cv::Mat3b& picture = pictures[{exhibit.photograph, exhibit.side_px}];
  if (picture.empty()) {
    cv::resize(PhotographFrame(exhibit.photograph).color, picture, exhibit.box().size(), 0, 0,
               cv::INTER_AREA);
  }
  return picture;
}

}  // namespace

Frame Gallery::View(int slide_px, int seed) const {
  const cv::Rect image({}, kPinhole.size);
  Frame frame{.color = cv::Mat3b(image.size(), cv::Vec3b(200, 200, 200)),
              .depth_m = cv::Mat1f(image.size(), kWallM),
              .pinhole = kPinhole};
  for (const Exhibit& exhibit : exhibits) {
    const cv::Rect box = exhibit.box() + cv::Point(cvRound(slide_px * kWallM / exhibit.depth_m), 0);
    const cv::Rect visible = box & image;
    if (visible.empty()) continue;
    PictureOf(exhibit)(visible - box.tl()).copyTo(frame.color(visible));
    frame.depth_m(visible) = exhibit.depth_m;
  }
  cv::Mat noise(image.size(), CV_8UC3);
  cv::RNG(1 + slide_px + 1000 * seed).fill(noise, cv::RNG::UNIFORM, 0, 4);
  cv::addWeighted(frame.color, exposure, noise, 1, 0, frame.color);
  cv::cvtColor(frame.color, frame.grey, cv::COLOR_BGR2GRAY);
  if (!has_range) frame.depth_m.release();
  return frame;
}

std::vector<Step> Gallery::Pass(LandmarkMap& map, const Situation& situation,
                                const LandmarkOptions& options, int frames) const {
  LandmarkStream stream(map, options);
  std::vector<Step> steps;
  steps.reserve(frames);
  for (int i = 0; i < frames; ++i) steps.push_back(stream.See(View(4 * i), situation));
  return steps;
}

std::vector<LandmarkId> ReportedOn(const Exhibit& exhibit, const Step& step) {
  std::vector<LandmarkId> ids;
  for (const LandmarkReport& report : step.outcome.reports) {
    if (exhibit.box().contains(CenterOf(SquareOnto(report.box)))) ids.push_back(report.id);
  }
  return ids;
}

std::vector<ForgottenLandmark> ForgottenIn(const std::vector<Step>& steps) {
  std::vector<ForgottenLandmark> all;
  for (const Step& step : steps) {
    all.insert(all.end(), step.outcome.forgotten.begin(), step.outcome.forgotten.end());
  }
  return all;
}

}  // namespace wayfix::testing
