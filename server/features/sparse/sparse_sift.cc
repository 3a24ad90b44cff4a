#include "server/features/sparse/sparse_sift.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include <opencv2/imgproc.hpp>

#include "server/features/sparse/extrema.h"
#include "server/features/sparse/patch.h"
#include "server/features/sparse/scale_space.h"

namespace wayfix {
namespace {

// The distance between a patch's samples, in units of the keypoint's scale.
constexpr float kOrientationSpacing = 0.7F;
constexpr float kDescriptorSpacing = 1.2F;

// Of two equal extrema the coarser is likelier to be found again, so it counts as stronger by the
// square root of its scale. Fine texture, which blur and noise erase, then crowds out nothing.
void KeepStrongest(std::vector<sift::Extremum>& extrema, int count) {
  for (sift::Extremum& extremum : extrema) {
    extremum.strength *= std::exp2((extremum.octave + extremum.level / sift::kLevelsPerOctave) / 2);
  }
  std::ranges::sort(extrema, std::greater(), &sift::Extremum::strength);
  extrema.resize(std::min<std::size_t>(extrema.size(), count));
}

void AddFeatures(const sift::Octave& octave, const sift::Extremum& extremum, Features& features) {
  const float sigma = sift::LevelSigma(extremum.level);
  const auto image_pixels = static_cast<float>(1 << extremum.octave);
  // One level sharper, since gradients between samples blur too.
  sift::PatchFrame frame = {.level = std::max(0, cvRound(extremum.level) - 1),
                            .x = extremum.x,
                            .y = extremum.y,
                            .spacing = kOrientationSpacing * sigma};
  const sift::Orientations orientations = FindOrientations(SamplePatch(octave, frame));
  frame.spacing = kDescriptorSpacing * sigma;
  for (int i = 0; i < orientations.count; ++i) {
    frame.angle = orientations.angles[i];
    features.keypoints.push_back({.position = cv::Point2f(frame.x, frame.y) * image_pixels,
                                  .scale = sigma * image_pixels,
                                  .angle = frame.angle,
                                  .strength = extremum.strength});
    features.descriptors.push_back(Describe(SamplePatch(octave, frame)));
  }
}

Features Extract(const cv::Mat1b& grey, const SparseSiftOptions& options) {
  thread_local sift::ScaleSpace space;
  space.Build(grey);
  std::vector<sift::Extremum> extrema =
      FindExtrema(space, options.min_strength, options.max_edge_ratio);
  const int limit = std::max(0, options.max_features);
  KeepStrongest(extrema, limit);

  Features features;
  features.keypoints.reserve(2 * extrema.size());
  features.descriptors.reserve(2 * extrema.size());
  for (const sift::Extremum& extremum : extrema) {
    if (std::ssize(features) >= limit) break;
    AddFeatures(space.octaves()[extremum.octave], extremum, features);
  }
  const auto count = std::min<std::size_t>(features.size(), limit);
  features.keypoints.resize(count);
  features.descriptors.resize(count);
  return features;
}

}  // namespace

Features ExtractSparseSift(const cv::Mat1b& grey, const SparseSiftOptions& options) {
  if (grey.empty() || std::cmp_greater(grey.total(), options.max_doubled_pixels)) {
    return Extract(grey, options);
  }
  cv::Mat1b doubled;
  cv::resize(grey, doubled, {}, 2, 2, cv::INTER_CUBIC);
  Features features = Extract(doubled, options);
  for (Keypoint& keypoint : features.keypoints) {
    // Pixel centres lie a quarter of a pixel to each side of the original ones.
    keypoint.position = keypoint.position / 2 - cv::Point2f(0.25F, 0.25F);
    keypoint.scale /= 2;
  }
  return features;
}

}  // namespace wayfix
