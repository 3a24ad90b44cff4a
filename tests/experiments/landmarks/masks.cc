#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <utility>

#include <fmt/core.h>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "client/recording/folder.h"
#include "common/files.h"
#include "common/frame_decoder.h"
#include "common/median.h"
#include "server/landmark/depth.h"
#include "tests/experiments/landmarks/experiments.h"

namespace wayfix::testing {
namespace {

namespace fs = std::filesystem;

cv::Mat1b ReadTruth(const fs::path& folder, const fs::path& image, cv::Size size) {
  const fs::path path = folder / image.filename().replace_extension(".png");
  cv::Mat1b truth;
  cv::resize(ReadFrame(path).grey, truth, size, 0, 0, cv::INTER_AREA);
  return truth;
}

std::vector<Region> RegionsOf(const Frame& frame, const LandmarkOptions& options) {
  return Attend(frame, options.attention, options.segmentation).regions;
}

double Overlap(const cv::Mat1b& a, const cv::Mat1b& b) {
  return Percent(cv::countNonZero(a & b), cv::countNonZero(a | b));
}

// The first regions' outlines: colour in red, saliency in green, stereo in blue.
cv::Mat3b DrawRegions(const Frame& frame, std::span<const Region> regions, std::size_t count) {
  const cv::Size size(320, 240);
  cv::Mat3b tile;
  cv::cvtColor(frame.grey, tile, cv::COLOR_GRAY2BGR);
  cv::resize(frame.color.empty() ? tile : frame.color, tile, size, 0, 0, cv::INTER_AREA);
  for (const Region& region : regions.first(std::min(count, regions.size()))) {
    for (const Segmentation each : kSegmentations) {
      cv::Mat1b mask;
      cv::resize((region.masks & Only(each)) > 0, mask, size);
      std::vector<std::vector<cv::Point>> outlines;
      cv::findContours(mask > 127, outlines, cv::RETR_EXTERNAL, cv::CHAIN_APPROX_SIMPLE);
      cv::Scalar color;
      color[2 - each] = 255;
      cv::drawContours(tile, outlines, -1, color, 2);
    }
    const cv::Point2f winner(region.winner.x * size.width / frame.grey.cols,
                             region.winner.y * size.height / frame.grey.rows);
    cv::circle(tile, winner, 4, {0, 255, 255}, cv::FILLED);
  }
  return tile;
}

void WriteSheet(std::vector<cv::Mat3b> tiles, std::size_t columns, const fs::path& path) {
  if (path.empty() || tiles.empty()) return;
  while (tiles.size() % columns != 0) tiles.emplace_back(cv::Mat3b::zeros(tiles.front().size()));
  cv::Mat sheet;
  for (std::size_t first = 0; first < tiles.size(); first += columns) {
    cv::Mat row;
    cv::hconcat(std::vector<cv::Mat>(&tiles[first], &tiles[first] + columns), row);
    sheet.push_back(row);
  }
  if (!cv::imwrite(path, sheet)) throw std::runtime_error("cannot write " + path.string());
}

struct MaskTally {
  int winners = 0;
  int masks = 0;
  double on_object = 0;
  double overlap = 0;
};

// Only the first winner that lands on the object is segmented, so that each image counts once.
void TallyMask(const Frame& frame, const cv::Mat1b& object, LandmarkOptions options,
               SegmentationSet which, MaskTally& tally) {
  options.segmentation.margin_px = 0;
  for (const Region& region : RegionsOf(frame, options)) {
    if (object(region.winner.y * object.rows / frame.grey.rows,
               region.winner.x * object.cols / frame.grey.cols) == 0) {
      continue;
    }
    ++tally.winners;
    const cv::Mat1b mask = (region.masks & which) > 0;
    if (cv::countNonZero(mask) == 0) return;
    ++tally.masks;
    tally.on_object += Percent(cv::countNonZero(mask & object), cv::countNonZero(mask));
    tally.overlap += Overlap(mask, object);
    return;
  }
}

// A Middlebury scene with depth from the server's stereo matcher, and with true depth.
std::pair<Frame, Frame> ReadStereoScene(const fs::path& scene) {
  const std::string calibration = ReadFile(scene / "calib.txt").value();
  const auto number_after = [&](const std::string& key) {
    const std::size_t at = calibration.find(key);
    if (at == std::string::npos) throw std::invalid_argument("calib.txt has no " + key);
    return std::stod(calibration.substr(at + key.size()));
  };
  const FrameData data{
      {"png", ReadFile(scene / "im0.png").value()},
      RangeData{RangeKind::kRightImage, {"png", ReadFile(scene / "im1.png").value()}}};
  Frame matched = FrameDecoder().Decode(data).value();
  Frame truth = matched;
  // OpenCV divides by the file's scale, which Middlebury sets to 1 / 255.
  cv::Mat1f disparity = cv::imread(scene / "disp0GT.pfm", cv::IMREAD_UNCHANGED) / 255;
  const cv::Mat1f true_depth = number_after("cam0=[") * number_after("baseline=") / 1000 /
                               (disparity + number_after("doffs="));
  truth.depth_m = cv::Mat1f();
  cv::resize(true_depth, truth.depth_m, matched.grey.size(), 0, 0, cv::INTER_NEAREST);
  truth.depth_is_metric = true;
  return {matched, truth};
}

// The share of the mask that is within 25 cm of its median depth.
double OnOneSurface(const cv::Mat1b& mask, const cv::Mat1f& true_depth_m) {
  cv::Mat1f depth_m;
  cv::resize(true_depth_m, depth_m, mask.size(), 0, 0, cv::INTER_NEAREST);
  std::vector<cv::Point> pixels;
  cv::findNonZero(mask & (depth_m > 0), pixels);
  if (pixels.empty()) return 0;
  std::vector<float> depths;
  depths.reserve(pixels.size());
  for (const cv::Point pixel : pixels) depths.push_back(depth_m(pixel));
  const float median = Median(depths);
  return Percent(
      std::ranges::count_if(depths, [=](float z) { return std::abs(z - median) < 0.25; }),
      depths.size());
}

}  // namespace

void MeasureAttention(const fs::path& folder, const Parameters& given) {
  const AttentionOptions options = OptionsFor({}, given).attention;
  std::array<int, 3> winners{};
  std::array<int, 3> hits{};
  for (const fs::path& path : client::ListImages(folder / "images")) {
    const Frame frame = ReadFrame(path);
    const cv::Size size = AttentionSize(frame.grey.size());
    const cv::Mat1b fixations = ReadTruth(folder / "fixation_maps", path, size);
    for (const Region& region : Attend(frame, options, {}).regions) {
      if (region.rank >= std::ssize(hits)) break;
      const int here = fixations(region.winner.y * size.height / frame.grey.rows,
                                 region.winner.x * size.width / frame.grey.cols);
      ++winners[region.rank];
      hits[region.rank] += 5 * cv::countNonZero(fixations >= here) <= size.area() ? 1 : 0;
    }
  }
  fmt::print(
      "\n### Winners in the fifth of the image that people look at most, %\n\n"
      "| First | Second | Third |\n|---|---|---|\n| {:.0f} | {:.0f} | {:.0f} |\n",
      Percent(hits[0], winners[0]), Percent(hits[1], winners[1]), Percent(hits[2], winners[2]));
}

void MeasureMasks(const fs::path& folder, const Parameters& given, const fs::path& picture) {
  struct Row {
    const char* name;
    Parameters variant;
    SegmentationSet which;
    MaskTally tally;
  };
  const Parameters paper = {{"landmark_recipe", "paper"}};
  std::vector<Row> rows = {{"Fixed box", {{"segment_fixed_box", "0.3"}}, kAllSegmentations},
                           {"Saliency", {}, Only(kSaliencySegmentation)},
                           {"Colour, paper", paper, Only(kColorSegmentation)},
                           {"Colour, default", {}, Only(kColorSegmentation)},
                           {"Both, default", {}, kAllSegmentations}};
  std::vector<cv::Mat3b> tiles;
  for (const fs::path& path : client::ListImages(folder / "images")) {
    const Frame frame = ReadFrame(path);
    const cv::Mat1b object =
        ReadTruth(folder / "masks", path, AttentionSize(frame.grey.size())) > 127;
    for (Row& row : rows) {
      TallyMask(frame, object, OptionsFor(row.variant, given), row.which, row.tally);
    }
    tiles.push_back(DrawRegions(frame, RegionsOf(frame, OptionsFor({}, given)), 2));
  }
  fmt::print(
      "\n### Masks against the objects of {} images\n\n"
      "| Mask | Attended | With a mask | On the object % | Intersection over union % |\n"
      "|---|---|---|---|---|\n",
      tiles.size());
  for (const auto& [name, variant, which, tally] : rows) {
    fmt::print("| {} | {} | {} | {:.0f} | {:.0f} |\n", name, tally.winners, tally.masks,
               tally.on_object / tally.masks, tally.overlap / tally.masks);
  }
  WriteSheet(tiles, 6, picture);
}

void MeasureStereoMasks(const fs::path& folder, const Parameters& given, const fs::path& picture) {
  fmt::print(
      "\n### Stereo masks\n\n"
      "| Recipe, depth | Regions | With a mask | On one surface % | Share of the image % |\n"
      "|---|---|---|---|---|\n");
  std::vector<std::pair<Frame, Frame>> scenes;
  for (const fs::path& scene : client::ListEntries(folder))
    scenes.push_back(ReadStereoScene(scene));
  std::vector<cv::Mat3b> tiles;
  for (const auto& [recipe, true_depth] :
       {std::pair("paper", true), std::pair("default", true), std::pair("default", false)}) {
    LandmarkOptions options = OptionsFor({{"landmark_recipe", recipe}}, given);
    options.segmentation.margin_px = 0;
    MaskTally tally;
    double area = 0;
    for (const auto& [matched, truth] : scenes) {
      const std::vector<Region> regions = RegionsOf(true_depth ? truth : matched, options);
      tiles.push_back(DrawRegions(truth, regions, 3));
      for (const Region& region : regions) {
        const cv::Mat1b mask = (region.masks & Only(kStereoSegmentation)) > 0;
        ++tally.winners;
        if (cv::countNonZero(mask) == 0) continue;
        ++tally.masks;
        tally.on_object += OnOneSurface(mask, truth.depth_m);
        area += Percent(cv::countNonZero(mask), mask.total());
      }
    }
    fmt::print("| {}, {} | {} | {} | {:.0f} | {:.1f} |\n", recipe, true_depth ? "true" : "matched",
               tally.winners, tally.masks, tally.on_object / tally.masks, area / tally.masks);
  }
  WriteSheet(tiles, scenes.size(), picture);
}

}  // namespace wayfix::testing
