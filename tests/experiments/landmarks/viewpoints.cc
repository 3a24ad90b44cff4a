#include <array>
#include <fstream>
#include <map>
#include <stdexcept>

#include <fmt/core.h>

#include "client/recording/folder.h"
#include "common/files.h"
#include "common/image_codec.h"
#include "server/landmark/affine.h"
#include "tests/experiments/landmarks/experiments.h"

namespace wayfix::testing {
namespace {

namespace fs = std::filesystem;

constexpr int kImages = 6;

fs::path ImagePath(const fs::path& scene, int number) {
  return scene / fmt::format("img{}.jpg", number);
}

// From a frame's pixels to those of the file, which may be larger.
cv::Matx33d FileFromFrame(const fs::path& path, const Frame& frame) {
  const cv::Size size = DecodeJpegOrPng(ReadFile(path).value()).value().full_size;
  return cv::Matx33d::diag(
      {1.0 * size.width / frame.grey.cols, 1.0 * size.height / frame.grey.rows, 1});
}

cv::Matx33d ReadHomography(const fs::path& path) {
  std::ifstream file(path);
  cv::Matx33d homography;
  for (double& number : homography.val) file >> number;
  if (!file) throw std::invalid_argument(path.string() + " does not hold nine numbers");
  return homography;
}

struct Tally {
  std::array<int, kImages + 1> in_view{};
  std::array<int, kImages + 1> found{};
  int wrong = 0;
};

// A recognition is correct if the landmark's true centre is in the middle half of its box.
void Ask(const fs::path& scene, int number, const std::vector<LandmarkReport>& added,
         LandmarkStream stream, Tally& tally) {
  const Frame frame = ReadFrame(ImagePath(scene, number));
  const cv::Matx33d now_from_first =
      FileFromFrame(ImagePath(scene, number), frame).inv() *
      ReadHomography(scene / fmt::format("H1to{}p", number)) *
      FileFromFrame(ImagePath(scene, 1), ReadFrame(ImagePath(scene, 1)));
  std::map<LandmarkId, cv::Point2f> centers;
  for (const LandmarkReport& report : added) {
    const cv::Point2f first = CenterOf(SquareOnto(report.box));
    const cv::Vec3d now = now_from_first * cv::Vec3d(first.x, first.y, 1);
    const cv::Point2f center = centers[report.id] = cv::Point2d(now[0], now[1]) / now[2];
    tally.in_view[number] += cv::Rect({}, frame.grey.size()).contains(center) ? 1 : 0;
  }
  const Step step = stream.See(frame);
  for (const Sighting& sighting : step.matches.search.sightings) {
    const auto center = centers.find(sighting.landmark->id);
    if (center == centers.end() ||
        cv::norm(Apply(sighting.image_from_landmark.inv(), center->second)) > 0.5) {
      ++tally.wrong;
    } else if (cv::Rect({}, frame.grey.size()).contains(center->second)) {
      ++tally.found[number];
    }
  }
}

}  // namespace

void MeasureViewpoints(const fs::path& folder, const Parameters& given) {
  fmt::print(
      "\n### Landmarks of each scene's first image found in the others, %\n\n"
      "| Recipe | Landmarks | Image 2 | 3 | 4 | 5 | 6 | Wrong "
      "|\n|---|---|---|---|---|---|---|---|\n");
  for (const char* recipe : {"paper", "default"}) {
    const LandmarkOptions options = OptionsFor({{"landmark_recipe", recipe}}, given);
    LandmarkMap map;  // Of all the scenes, so that they can be confused.
    std::map<fs::path, std::vector<LandmarkReport>> added;
    for (const fs::path& scene : client::ListEntries(folder)) {
      added[scene] =
          LandmarkStream(map, options).See(ReadFrame(ImagePath(scene, 1))).outcome.reports;
    }
    Tally tally;
    for (const auto& [scene, reports] : added) {
      for (int number = 2; number <= kImages; ++number) {
        Ask(scene, number, reports, LandmarkStream(map, options, /*learning=*/false), tally);
      }
    }
    fmt::print("| {} | {} |", recipe, map.shards.All().size());
    for (int number = 2; number <= kImages; ++number) {
      fmt::print(" {:.0f} |", Percent(tally.found[number], tally.in_view[number]));
    }
    fmt::print(" {} |\n", tally.wrong);
  }
}

}  // namespace wayfix::testing
