// Compares Wayfix's sparse SIFT with OpenCV's on pairs of images related by a known homography.
//
//   sparse-sift-experiment FOLDER
//
// FOLDER has a sub-folder for each scene of the Oxford affine-regions set: img1.jpg to img6.jpg,
// and H1to2p to H1to6p. Prints a Markdown table.

#include <algorithm>
#include <cmath>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <set>

#include <fmt/core.h>
#include <opencv2/features2d.hpp>
#include <opencv2/imgcodecs.hpp>

#include "server/features/sparse/matching.h"
#include "server/features/sparse/sparse_sift.h"

namespace wayfix {
namespace {

constexpr double kTolerancePx = 3;
constexpr int kPairs = 5;

// With as many features, and the same RootSIFT in 8 bits.
Features ExtractWithOpenCv(const cv::Mat1b& grey) {
  std::vector<cv::KeyPoint> keypoints;
  cv::Mat1f descriptors;
  cv::SIFT::create(SparseSiftOptions().max_features, 3, 0.02)
      ->detectAndCompute(grey, cv::noArray(), keypoints, descriptors);
  Features features;
  for (int i = 0; i < descriptors.rows; ++i) {
    features.keypoints.push_back({.position = keypoints[i].pt, .scale = keypoints[i].size / 2});
    const double sum = cv::sum(descriptors.row(i))[0];
    std::ranges::transform(
        descriptors.row(i), features.descriptors.emplace_back().begin(),
        [sum](float value) { return cv::saturate_cast<schar>(256 * std::sqrt(value / sum)); });
  }
  return features;
}

Features ExtractWithWayfix(const cv::Mat1b& grey) { return ExtractSparseSift(grey); }

cv::Point2f Map(const cv::Matx33d& homography, cv::Point2f point) {
  const cv::Vec3d mapped = homography * cv::Vec3d(point.x, point.y, 1);
  return cv::Point2d(mapped[0] / mapped[2], mapped[1] / mapped[2]);
}

// Means over image pairs.
struct Score {
  double repeatability = 0;
  double correct = 0;
  double precision = 0;
  double cpu_ms = 0;
};

// The share of the keypoints in view that are found again, at the right place and scale.
double Repeatability(const Features& a, const Features& b, const cv::Matx33d& b_from_a,
                     cv::Size size_b) {
  int visible = 0;
  int repeated = 0;
  for (const Keypoint& keypoint : a.keypoints) {
    const cv::Point2f at = Map(b_from_a, keypoint.position);
    if (!cv::Rect2f({}, size_b).contains(at)) continue;
    const cv::Point2f across = Map(b_from_a, keypoint.position + cv::Point2f(1, 0)) - at;
    const cv::Point2f down = Map(b_from_a, keypoint.position + cv::Point2f(0, 1)) - at;
    const double scale = keypoint.scale * std::sqrt(std::abs(across.cross(down)));
    ++visible;
    repeated += std::ranges::any_of(b.keypoints, [&](const Keypoint& other) {
      return cv::norm(other.position - at) < kTolerancePx &&
             std::abs(std::log2(other.scale / scale)) < 0.5;
    });
  }
  return static_cast<double>(repeated) / std::max(1, visible);
}

Score ScoreScene(const std::filesystem::path& scene, Features (*extract)(const cv::Mat1b&)) {
  const Features first = extract(cv::imread(scene / "img1.jpg", cv::IMREAD_GRAYSCALE));
  Score score;
  for (int n = 2; n < 2 + kPairs; ++n) {
    const cv::Mat1b image = cv::imread(scene / fmt::format("img{}.jpg", n), cv::IMREAD_GRAYSCALE);
    cv::Matx33d homography;
    std::ifstream file(scene / fmt::format("H1to{}p", n));
    for (double& value : homography.val) file >> value;
    const std::clock_t start = std::clock();
    const Features other = extract(image);
    score.cpu_ms += 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / kPairs;

    const auto matches = FeatureMatcher(other.descriptors).Match(first.descriptors);
    const double correct = std::ranges::count_if(matches, [&](const FeatureMatch& match) {
      return cv::norm(Map(homography, first.keypoints[match.stored].position) -
                      other.keypoints[match.frame].position) < kTolerancePx;
    });
    score.repeatability += 100 * Repeatability(first, other, homography, image.size()) / kPairs;
    score.correct += correct / kPairs;
    score.precision += 100 * correct / std::max<std::size_t>(1, matches.size()) / kPairs;
  }
  return score;
}

}  // namespace
}  // namespace wayfix

int main(int argc, char** argv) {
  if (argc != 2 || !std::filesystem::is_directory(argv[1])) {
    fmt::print(stderr, "usage: {} FOLDER\n", argv[0]);
    return 2;
  }
  cv::setNumThreads(1);
  fmt::print("| Wayfix / OpenCV | Repeatability % | Correct matches | Precision % | CPU ms |\n");
  fmt::print("|---|---|---|---|---|\n");
  for (const auto& scene : std::set<std::filesystem::path>(
           std::filesystem::directory_iterator(argv[1]), std::filesystem::directory_iterator())) {
    if (!std::filesystem::exists(scene / "img1.jpg")) continue;
    const wayfix::Score ours = wayfix::ScoreScene(scene, wayfix::ExtractWithWayfix);
    const wayfix::Score theirs = wayfix::ScoreScene(scene, wayfix::ExtractWithOpenCv);
    fmt::print("| {} | {:.0f} / {:.0f} | {:.0f} / {:.0f} | {:.0f} / {:.0f} | {:.1f} / {:.0f} |\n",
               scene.filename().string(), ours.repeatability, theirs.repeatability, ours.correct,
               theirs.correct, ours.precision, theirs.precision, ours.cpu_ms, theirs.cpu_ms);
  }
}
