#include "server/mapping/view_features.h"

#include <algorithm>
#include <array>
#include <utility>

#include "server/features/sparse/sparse_sift.h"

namespace wayfix {

float DepthAt(const cv::Mat1f& depth_m, cv::Point centre) {
  // Range sensors leave small holes, above all at the corners and edges that keypoints favour.
  constexpr int kRadiusPx = 3;
  constexpr int kMinSamples = 4;
  constexpr int kSide = 2 * kRadiusPx + 1;
  const cv::Rect window = cv::Rect(centre.x - kRadiusPx, centre.y - kRadiusPx, kSide, kSide) &
                          cv::Rect({}, depth_m.size());
  std::array<float, kSide * kSide> known;
  auto end = known.begin();
  for (int y = window.y; y < window.br().y; ++y) {
    end = std::copy_if(depth_m[y] + window.x, depth_m[y] + window.br().x, end,
                       [](float depth) { return depth > 0; });
  }
  if (end - known.begin() < kMinSamples) return 0;
  const auto near = known.begin() + (end - known.begin()) / 3;
  std::nth_element(known.begin(), near, end);
  return *near;
}

ViewFeatures ExtractViewFeatures(const Frame& frame) {
  Features found = ExtractSparseSift(frame.grey);
  ViewFeatures features{.keypoints = std::move(found.keypoints),
                        .descriptors = Shorten(found.descriptors)};
  for (const Keypoint& keypoint : features.keypoints) {
    features.depths_m.push_back(DepthAt(frame.depth_m, keypoint.position));
  }
  return features;
}

}  // namespace wayfix
